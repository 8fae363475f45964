<?php

declare(strict_types=1);

namespace SLock\Bridge\Laravel;

use Illuminate\Cache\RedisLock;
use Illuminate\Cache\RedisStore;

/**
 * The locks that Laravel's own Redis store took: before a migration, or in a worker that has not been restarted yet.
 *
 * Their keys may be the very keys of SLock's holds, so nothing here changes a key without checking its value.
 *
 * @internal
 */
final class LaravelRedisLocks
{
    /** How each value that SLock keeps in a lock's key begins. */
    private const SLOCK_MARK = 'slock1:';

    public function __construct(
        private readonly RedisStore $store,
    ) {}

    public function isOwnedBy(string $name, string $owner): bool
    {
        return $this->owner($name) === $owner;
    }

    public function release(string $name, string $owner): bool
    {
        return $this->lock($name, $owner)->release();
    }

    /** False under a version of Laravel that cannot refresh its locks. */
    public function refresh(string $name, string $owner, int $seconds): bool
    {
        $refresh = [$this->lock($name, $owner), 'refresh'];

        return is_callable($refresh) && $refresh($seconds) === true;
    }

    /** Laravel's forceRelease() is not used, as it would also delete the hold of a waiter that has just been let in. */
    public function forceRelease(string $name): void
    {
        $owner = $this->owner($name);
        if ($owner !== null) {
            $this->release($name, $owner);
        }
    }

    private function owner(string $name): ?string
    {
        $value = Lock::ownerOf($this->lock($name, ''));

        return $value === null || str_starts_with($value, self::SLOCK_MARK) ? null : $value;
    }

    /** Reflection calls RedisStore's own method, where the store's class has replaced it with SLock's. */
    private function lock(string $name, string $owner): RedisLock
    {
        /** @var RedisLock */
        return (new \ReflectionMethod(RedisStore::class, 'lock'))->invoke($this->store, $name, 0, $owner);
    }
}
