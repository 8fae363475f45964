<?php

declare(strict_types=1);

namespace SLock\Bridge\Laravel;

use Illuminate\Contracts\Cache\LockProvider;
use Illuminate\Contracts\Cache\Repository;

/**
 * Keeps the locks that a mutex has taken, where Laravel drops them. So they are renewed, and end if the process dies.
 *
 * @internal
 */
final class ScopedLocks
{
    /** @var array<string, Lock> */
    private array $taken = [];

    /** Null if that cache's locks are not SLock's. */
    public static function make(Repository $cache, string $name, int $seconds): ?Lock
    {
        $store = $cache->getStore();
        $lock = $store instanceof LockProvider ? $store->lock($name, $seconds) : null;

        return $lock instanceof Lock ? $lock : null;
    }

    public function take(string $name, Lock $lock): bool
    {
        $taken = $lock->acquireScoped();
        if ($taken) {
            $this->taken[$name] = $lock;
        }

        return $taken;
    }

    /** False if this process never took the lock. Otherwise it ends its own hold only, however often it is called. */
    public function release(string $name): bool
    {
        ($this->taken[$name] ?? null)?->release();

        return isset($this->taken[$name]);
    }
}
