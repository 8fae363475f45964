<?php

declare(strict_types=1);

namespace SLock\Bridge\Laravel;

/**
 * Cache::funnel(), which Laravel has since version 12, gives its locks an owner that it tells nobody. A lock with an owner is
 * detached, so that one is ignored: the lock is then renewed, and ends if its process dies.
 *
 * @internal
 */
final class Funnel
{
    private const LIMITER = 'Illuminate\Cache\Limiters\ConcurrencyLimiter';

    /** The stack is the only sign. Laravel makes its limiter itself, also for tagged caches and for stores that wrap ours. */
    public static function isCaller(): bool
    {
        if (!class_exists(self::LIMITER, false)) {
            return false;
        }
        /** @var list<array{class?: string, function: string}> $calls */
        $calls = debug_backtrace(DEBUG_BACKTRACE_IGNORE_ARGS, 5);
        foreach ($calls as $call) {
            if (($call['class'] ?? null) === self::LIMITER && $call['function'] === 'acquire') {
                return true;
            }
        }

        return false;
    }
}
