<?php

declare(strict_types=1);

namespace SLock\Bridge\Symfony;

use SLock\Bridge\Settings;
use Symfony\Component\Lock\BlockingSharedLockStoreInterface;
use Symfony\Component\Lock\BlockingStoreInterface;
use Symfony\Component\Lock\Exception\LockConflictedException;
use Symfony\Component\Lock\Key;
use Symfony\Component\Lock\Store\ExpiringStoreTrait;

/**
 * A Symfony Lock store on any SLock back end.
 *
 * @phpstan-import-type Receipt from Claim
 */
final class SLockStore implements BlockingStoreInterface, BlockingSharedLockStoreInterface
{
    use ExpiringStoreTrait;

    private readonly Settings $settings;

    /** Keeps this store's state in a Key apart from that of another in the same CombinedStore. */
    private readonly string $slot;

    /**
     * @param string|list<string>|null $dsn Default: slock.dsn.
     * @param ?string $prefix Default: slock.prefix.
     * @param bool $renew True: a lock lasts while its Key lives. False: it ends after its TTL.
     * @param ?callable(float): mixed $sleep Waits through an event loop. Swoole and Revolt need none.
     */
    public function __construct(
        #[\SensitiveParameter]
        string|array|null $dsn = null,
        ?string $prefix = null,
        bool $renew = true,
        ?callable $sleep = null,
    ) {
        $this->settings = new Settings($dsn, $prefix, $renew, $sleep === null ? null : $sleep(...));
        // Without credentials and options: a Key may travel to a worker that has others.
        $place = preg_replace('~//.*@|\?.*~s', '', $dsn ?? '');
        $this->slot = self::class . ':' . hash('crc32c', serialize([$place, $prefix]));
    }

    public function save(Key $key): void
    {
        $this->acquire($key, shared: false, timeout: 0.0);
    }

    public function saveRead(Key $key): void
    {
        $this->acquire($key, shared: true, timeout: 0.0);
    }

    public function waitAndSave(Key $key): void
    {
        $this->acquire($key, shared: false, timeout: INF);
    }

    public function waitAndSaveRead(Key $key): void
    {
        $this->acquire($key, shared: true, timeout: INF);
    }

    public function putOffExpiration(Key $key, float $ttl): void
    {
        $this->limitLifetime($key, $ttl);
        if (!$this->claim($key)->refresh($ttl)) {
            throw new LockConflictedException();
        }
        $this->checkNotExpired($key);
    }

    public function delete(Key $key): void
    {
        $this->claim($key)->release();
    }

    public function exists(Key $key): bool
    {
        return $this->claim($key)->stands();
    }

    private function acquire(Key $key, bool $shared, float $timeout): void
    {
        if (!$this->claim($key)->acquire($shared, $timeout)) {
            throw new LockConflictedException();
        }
        $this->limitLifetime($key, Claim::INITIAL_TTL);
        $this->checkNotExpired($key);
    }

    private function limitLifetime(Key $key, float $ttl): void
    {
        if (!$this->settings->renew) {
            $key->reduceLifetime($ttl);
        }
    }

    private function claim(Key $key): Claim
    {
        /** @var Claim|array{receipt: Receipt|null}|null $claim An array if the Key came as JSON. */
        $claim = $key->hasState($this->slot) ? $key->getState($this->slot) : null;
        if (!$claim instanceof Claim) {
            $claim = new Claim($claim['receipt'] ?? null);
            $key->setState($this->slot, $claim);
        }
        $claim->bind($this->settings, (string) $key);

        return $claim;
    }
}
