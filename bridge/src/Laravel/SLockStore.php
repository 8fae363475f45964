<?php

declare(strict_types=1);

namespace SLock\Bridge\Laravel;

use Illuminate\Contracts\Cache\Factory;
use Illuminate\Contracts\Cache\LockProvider;
use Illuminate\Contracts\Cache\Store;
use SLock\Bridge\Settings;

/** A cache store whose locks are SLock's and whose values live in another store, since Laravel asks one store for both. */
final class SLockStore implements LockProvider, Store
{
    use ForwardsValues;

    private readonly Settings $settings;

    /**
     * @param Store $values Also keeps the receipts that restoreLock() needs.
     * @param string|list<string>|null $dsn Default: slock.dsn.
     * @param ?string $prefix Default: the prefix of $values, or slock.prefix if it has none.
     * @param bool $renew True: a lock lasts while its object lives. False: it ends after its seconds.
     * @throws \SLock\UnsupportedException On flock and MySQL, where no lock can outlive its request.
     */
    public function __construct(
        private readonly Store $values,
        #[\SensitiveParameter]
        string|array|null $dsn = null,
        ?string $prefix = null,
        bool $renew = true,
    ) {
        // Only a back end with leases accepts this.
        new \SLock($dsn, renew: false);
        $this->settings = new Settings($dsn, $prefix ?? ($values->getPrefix() ?: null), $renew);
    }

    /** @param array<array-key, mixed> $config An entry of cache.stores. */
    public static function configure(Factory $caches, #[\SensitiveParameter] array $config): self
    {
        /** @var array{values?: string, store?: string, dsn?: string|list<string>, prefix?: string, renew?: bool} $config */
        $values = $config['values'] ?? throw new \InvalidArgumentException(
            "The slock cache driver needs 'values': the name of the store that keeps cached values, such as 'redis'.",
        );

        return new self($caches->store($values)->getStore(), $config['dsn'] ?? null, $config['prefix'] ?? null, $config['renew'] ?? true);
    }

    /**
     * @param string|int $name
     * @param int|float|string|null $seconds
     * @param string|int|null $owner
     */
    public function lock(mixed $name, mixed $seconds = 0, mixed $owner = null): Lock
    {
        return new Lock($this->settings, $this->values, $name, $seconds, $owner);
    }

    /**
     * @param string|int $name
     * @param string|int $owner
     */
    public function restoreLock(mixed $name, mixed $owner): Lock
    {
        return $this->lock($name, 0, $owner);
    }

    private function values(): Store
    {
        return $this->values;
    }
}
