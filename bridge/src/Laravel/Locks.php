<?php

declare(strict_types=1);

namespace SLock\Bridge\Laravel;

use Illuminate\Cache\RedisStore;
use Illuminate\Contracts\Cache\Store;
use SLock\BackendException;
use SLock\Bridge\DerivedDsn;
use SLock\Bridge\Extension;
use SLock\Bridge\Place;
use SLock\UnsupportedException;

/**
 * The locks of one cache store: where they are, and what any process can do to them by name and owner.
 *
 * A lock may be older than this configuration. So one that is not found under its owner is also looked for under the token
 * that an earlier version of the bridge gave it, and among Laravel's own Redis locks.
 *
 * @internal
 */
final class Locks
{
    /** Stands between the random part of an owner that SLock makes up, and the place of its lock. */
    private const PLACE_MARK = '-slock-';

    /** @var string|list<string> */
    public readonly string|array $dsn;

    public readonly string $prefix;

    public readonly Holders $holders;

    private readonly Store $store;

    /** Null unless the DSN comes from Laravel's Redis connection. */
    private readonly ?DerivedDsn $derived;

    /** Holds nothing itself. */
    private readonly \SLock $locker;

    /** @throws UnsupportedException On a back end where no lock can outlive its request. */
    public function __construct(
        Store $store,
        public readonly string $storePrefix,
        Options $options,
    ) {
        Extension::assertLoaded();
        $this->store = $store instanceof SLockStore ? $store->values : $store;
        $dsn = $options->dsn ?: null;
        $prefix = $options->prefix ?? ($storePrefix === '' ? (string) ini_get('slock.prefix') : $storePrefix);
        $redis = $dsn === null ? DefaultBackend::redisOf($this->store) : null;
        $this->derived = $redis?->dsn();
        if ($redis !== null) {
            $dsn = $this->derived?->dsn;
            $prefix = $options->prefix ?? $redis->prefix() . $storePrefix;
        }
        try {
            // Only a back end with leases accepts `renew: false`.
            $this->locker = $this->explaining(static fn(): \SLock => new \SLock($dsn, renew: false, prefix: $prefix));
        } catch (UnsupportedException $refusal) {
            throw new UnsupportedException("Laravel's locks must be able to outlive a request. Give the slock store a 'dsn' of shm or Redis.", 0, $refusal);
        }
        $this->dsn = $dsn ?? Extension::defaultDsn();
        $this->prefix = $prefix;
        $this->holders = new Holders($this->dsn, $prefix, $this->locker, $options->renew, $options->transactions);
    }

    /** A new locker with the extension's defaults. */
    public function locker(): \SLock
    {
        return new \SLock($this->dsn, prefix: $this->prefix);
    }

    public function newOwner(): string
    {
        return bin2hex(random_bytes(8)) . self::PLACE_MARK . $this->holders->place();
    }

    /** An owner is its own token, if it has a token's length. */
    public static function token(string $owner): string
    {
        return $owner === '' || strlen($owner) > 4096 ? hash('sha256', $owner) : $owner;
    }

    public function isLocked(string $name): bool
    {
        return $this->explaining(fn(): bool => $this->locker->inspect($name) !== null);
    }

    public function isOwnedBy(string $name, string $owner): bool
    {
        return $this->byOwner($name, $owner, fn(string $token): bool => $this->locker->remainingDetached($name, $token) !== null)
            || $this->laravelRedisLocks()?->isOwnedBy($name, $owner) === true;
    }

    public function release(string $name, string $owner): bool
    {
        return $this->byOwner($name, $owner, fn(string $token): bool => $this->holders->releaseDetached($name, $token))
            || $this->laravelRedisLocks()?->release($name, $owner) === true;
    }

    public function refresh(string $name, string $owner, int $seconds): bool
    {
        $own = self::token($owner);
        $extend = function (#[\SensitiveParameter] string $token) use ($name, $own, $seconds): bool {
            if (hash_equals($own, $token)) {
                return $this->locker->extendDetached($name, $token, Lock::lease($seconds));
            }
            // The receipt would expire before the lock, so the owner becomes the token.
            $adopted = $this->locker->adopt($name, $token);
            if ($adopted) {
                $this->locker->detachAs($name, $own, Lock::lease($seconds));
            }

            return $adopted;
        };

        return $this->byOwner($name, $owner, $extend) || $this->laravelRedisLocks()?->refresh($name, $owner, $seconds) === true;
    }

    public function forceRelease(string $name): void
    {
        if (!$this->holders->endKept($name) && !$this->explaining(fn(): bool => $this->locker->forceRelease($name))) {
            $this->laravelRedisLocks()?->forceRelease($name);
        }
    }

    /** Ends all of SLock's holds under the prefix. Laravel's own locks stay: nothing tells them from values. */
    public function flush(): void
    {
        foreach ($this->explaining($this->locker->locks(...)) as $lock) {
            $this->locker->forceRelease($lock['mutex']);
        }
    }

    /**
     * Runs a step that may be the first to reach the back end, so that its errors name the application's own settings.
     *
     * @template T
     * @param \Closure(): T $step
     * @return T
     */
    public function explaining(#[\SensitiveParameter] \Closure $step): mixed
    {
        try {
            return $step();
        } catch (BackendException|\ValueError $error) {
            throw $this->derived?->explain($error) ?? $error;
        }
    }

    /** @return array<string, string> Not the DSN, which may hold a password. */
    public function __debugInfo(): array
    {
        return ['prefix' => $this->prefix];
    }

    /**
     * Tries the action with each token that the owner's hold may have. If all fail, it logs an owner that came from elsewhere.
     *
     * @param \Closure(string): bool $action
     */
    private function byOwner(string $name, string $owner, \Closure $action): bool
    {
        if ($this->explaining(static fn(): bool => $action(self::token($owner)))) {
            return true;
        }
        // Up to version 0.2.0 the token was random, and a receipt in the cache led from the owner to it.
        /** @var array{token: string, owner: string}|null $receipt */
        $receipt = $this->store->get('slock:bridge:' . hash('xxh128', $name));
        if ($receipt !== null && $receipt['owner'] === $owner) {
            return $action($receipt['token']);
        }
        $place = explode(self::PLACE_MARK, $owner)[1] ?? null;
        if ($place !== null && $place !== $this->holders->place()) {
            // Laravel's locks answer false here, and its own callers ignore that.
            error_log('SLock: ' . Place::mismatch('The owner of a lock', $this->prefix));
        }

        return false;
    }

    private function laravelRedisLocks(): ?LaravelRedisLocks
    {
        return $this->store instanceof RedisStore ? new LaravelRedisLocks($this->store) : null;
    }
}
