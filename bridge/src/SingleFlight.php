<?php

declare(strict_types=1);

namespace SLock\Bridge;

use SLock\BackendException;
use SLock\DeadlockException;
use SLock\TimeoutException;

/**
 * SLock::singleFlight() for a framework's cache, whose callers expect a value whatever becomes of the lock.
 *
 * @internal
 */
final class SingleFlight
{
    /**
     * If the lock can't be had, this logs why and builds without it.
     *
     * @param string $key Any text that tells the entry from all others.
     * @param \Closure(): mixed $find
     * @param \Closure(): mixed $build
     */
    public static function run(\SLock $locker, string $key, \Closure $find, \Closure $build): mixed
    {
        $built = false;
        $once = static function () use ($build, &$built): mixed {
            $built = true;

            return $build();
        };
        try {
            // A cache's keys may be too long for a name, and often hold personal data.
            return $locker->singleFlight('rebuild:' . hash('xxh128', $key), $find, $once);
        } catch (TimeoutException|DeadlockException|BackendException $error) {
            if ($built) {
                throw $error;
            }
            error_log("SLock: a cache entry is rebuilt without its lock: {$error->getMessage()}");
        }

        return $find() ?? $build();
    }
}
