<?php

declare(strict_types=1);

namespace SLock\Bridge\Symfony;

use Psr\Cache\CacheItemPoolInterface;
use SLock\Bridge\SingleFlight;
use Symfony\Contracts\Cache\ItemInterface;

/** For a cache pool's setCallbackWrapper(), in place of Symfony's LockRegistry: one lock for each key, on any back end. */
final class StampedeProtection
{
    private readonly Settings $settings;

    /**
     * @param string $pool A name that tells this pool from the application's others.
     * @param string|list<string>|null $dsn Default: slock.dsn.
     * @param ?string $prefix Default: slock.prefix.
     */
    public function __construct(
        private readonly string $pool,
        #[\SensitiveParameter]
        string|array|null $dsn = null,
        ?string $prefix = null,
    ) {
        $this->settings = new Settings($dsn, $prefix, true, null);
    }

    /**
     * Symfony calls this for a miss, and for a hit that is to be computed again early or by force.
     *
     * @param callable(ItemInterface, bool): mixed $callback
     * @param \Closure(ItemInterface): void $setMetadata
     */
    public function __invoke(callable $callback, ItemInterface $item, bool &$save, CacheItemPoolInterface $pool, \Closure $setMetadata): mixed
    {
        // Values are boxed, because null is one.
        $find = static function () use ($pool, $item): ?array {
            /** @var ItemInterface $found */
            $found = $pool->getItem($item->getKey());
            $isNew = $found->isHit() && (!$item->isHit() || $found->getMetadata() !== $item->getMetadata());

            return $isNew ? [$found->get()] : null;
        };
        $build = static function () use ($callback, $item, $pool, $setMetadata): array {
            /** @var bool $save The callback may change it. */
            $save = true;
            $item->set($callback($item, $save));
            if ($save) {
                $setMetadata($item);
                $pool->save($item);
            }

            return [$item->get()];
        };
        // Symfony would save it only after the waiters have looked.
        $save = false;
        /** @var array{mixed} $box */
        $box = SingleFlight::run($this->settings->plainLocker(), "{$this->pool}:{$item->getKey()}", $find, $build);

        return $box[0];
    }
}
