<?php

declare(strict_types=1);

namespace SLock\Bridge\Laravel;

use Illuminate\Cache\RedisStore;
use Illuminate\Contracts\Cache\Store;
use SLock\Bridge\Extension;
use SLock\UnsupportedException;

/**
 * The locks of one cache store: where they are, and what any process can do to them by name and owner.
 *
 * A lock may be older than this configuration. So one that is not found under its owner is also looked for where earlier
 * versions of the bridge kept it, and among Laravel's own Redis locks.
 *
 * @internal
 */
final class Locks
{
    /** @var string|list<string> */
    public readonly string|array $dsn;

    public readonly string $prefix;

    private readonly Store $store;
    private readonly ?FormerTable $formerTable;
    private readonly string $formerPrefix;

    /** Holds nothing itself. */
    private readonly \SLock $locker;

    private readonly bool $renew;
    private ?Holder $spare = null;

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
        $this->formerPrefix = $prefix;
        $formerTable = null;
        if ($dsn === null && ($redis = DefaultBackend::redisOf($this->store)) !== null) {
            $formerTable = FormerTable::open($prefix);
            $dsn = $redis->dsn();
            $prefix = $options->prefix ?? $redis->prefix() . $storePrefix;
        }
        try {
            // Only a back end with leases accepts `renew: false`.
            $this->locker = new \SLock($dsn, renew: false, prefix: $prefix);
        } catch (UnsupportedException $refusal) {
            throw new UnsupportedException("Laravel's locks must be able to outlive a request. Give the slock store a 'dsn' of shm or Redis.", 0, $refusal);
        }
        $this->dsn = $dsn ?? (string) ini_get('slock.dsn');
        $this->prefix = $prefix;
        $this->renew = $options->renew;
        $this->formerTable = $formerTable;
    }

    /** The hold is renewed even if it must end after its seconds, so that a killed holder's lock is free within slock.ttl. */
    public function holder(float $lease): Holder
    {
        $holder = $this->spare;
        if ($holder === null) {
            $holder = new Holder($this->dsn, prefix: $this->prefix, maxHold: $this->renew ? null : $lease);
            $holder->allowOtherFibers();
            $holder->formerTable = $this->formerTable === null ? null : new FormerTable($this->formerPrefix);
        }
        $this->spare = null;

        return $holder;
    }

    /** Keeps a holder that holds nothing for the next lock, unless its limit was that lock's own. */
    public function recycle(Holder $holder): void
    {
        $this->spare = $this->renew ? $holder : null;
    }

    /** Whether a lock that is in use ends at some age. */
    public function limitsHolds(): bool
    {
        return !$this->renew || is_finite($this->locker->effectiveSettings()['maxHold']);
    }

    /** An owner is its own token, if it has a token's length. */
    public static function token(string $owner): string
    {
        return $owner === '' || strlen($owner) > 4096 ? hash('sha256', $owner) : $owner;
    }

    public function isLocked(string $name): bool
    {
        return $this->locker->inspect($name) !== null || $this->formerTable?->isLocked($name) === true;
    }

    public function isOwnedBy(string $name, string $owner): bool
    {
        return $this->byOwner($name, $owner, static fn(\SLock $locker, string $token): bool => $locker->remainingDetached($name, $token) !== null)
            || $this->laravelRedisLocks()?->isOwnedBy($name, $owner) === true;
    }

    public function release(string $name, string $owner): bool
    {
        $holder = $this->holder(Extension::LONGEST_LEASE);
        $release = fn(\SLock $locker, string $token): bool => $locker === $this->formerTable
            ? $locker->releaseDetached($name, $token)
            : $holder->releaseByToken($name, $token);
        $released = $this->byOwner($name, $owner, $release);
        $this->recycle($holder);

        return $released || $this->laravelRedisLocks()?->release($name, $owner) === true;
    }

    public function refresh(string $name, string $owner, int $seconds): bool
    {
        $own = self::token($owner);
        $extend = static function (\SLock $locker, string $token) use ($name, $own, $seconds): bool {
            if (hash_equals($own, $token)) {
                return $locker->extendDetached($name, $token, Lock::lease($seconds));
            }
            // The receipt would expire before the lock, so the owner becomes the token.
            $adopted = $locker->adopt($name, $token);
            if ($adopted) {
                $locker->detachAs($name, $own, Lock::lease($seconds));
            }

            return $adopted;
        };

        if (!$this->byOwner($name, $owner, $extend)) {
            return $this->laravelRedisLocks()?->refresh($name, $owner, $seconds) === true;
        }
        $this->formerTable?->extendDetachedMirror($name, Lock::lease($seconds));

        return true;
    }

    public function forceRelease(string $name): void
    {
        $this->formerTable?->force($name);
        if (!$this->locker->forceRelease($name)) {
            $this->laravelRedisLocks()?->forceRelease($name);
        }
    }

    /** Ends all of SLock's holds under the prefix. Laravel's own locks stay: nothing tells them from values. */
    public function flush(): void
    {
        foreach ($this->formerTable?->locks() ?? [] as $lock) {
            $this->formerTable?->force((string) $lock['mutex']);
        }
        foreach ($this->locker->locks() as $lock) {
            $this->locker->forceRelease($lock['mutex']);
        }
    }

    /** @return array<string, string|bool> Not the DSN, which may hold a password. */
    public function __debugInfo(): array
    {
        return ['prefix' => $this->prefix, 'renew' => $this->renew];
    }

    /**
     * Tries the action with each token that the owner's hold may have, until it succeeds.
     *
     * @param \Closure(\SLock, string): bool $action
     */
    private function byOwner(string $name, string $owner, \Closure $action): bool
    {
        foreach ($this->tokens($name, $owner) as $token) {
            if ($action($this->locker, $token) || $this->formerTable !== null && $action($this->formerTable, $token)) {
                return true;
            }
        }

        return false;
    }

    /** @return \Generator<string> */
    private function tokens(string $name, string $owner): \Generator
    {
        yield self::token($owner);

        // Up to version 0.2.0 the token was random, and a receipt in the cache led from the owner to it.
        /** @var array{token: string, owner: string}|null $receipt */
        $receipt = $this->store->get('slock:bridge:' . hash('xxh128', $name));
        if ($receipt !== null && $receipt['owner'] === $owner) {
            yield $receipt['token'];
        }
    }

    private function laravelRedisLocks(): ?LaravelRedisLocks
    {
        return $this->store instanceof RedisStore ? new LaravelRedisLocks($this->store) : null;
    }
}
