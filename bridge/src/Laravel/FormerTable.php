<?php

declare(strict_types=1);

namespace SLock\Bridge\Laravel;

use SLock\BackendException;

/**
 * The host's table, in which a store without a DSN locked up to version 0.2.0, though Laravel had locked on Redis.
 *
 * What is still held there keeps others out until it ends. No lock is kept there any more.
 *
 * @internal
 */
final class FormerTable
{
    private function __construct(
        public readonly \SLock $locker,
    ) {}

    /** Null if this process can have left no lock there. */
    public static function open(string $prefix): ?self
    {
        // Looking for locks in the default table would create it.
        if (ini_get('slock.dsn') === 'shm://' && !is_file('/dev/shm/slock')) {
            return null;
        }
        $locker = new \SLock(prefix: $prefix);
        try {
            $locker->inspect('any');
        } catch (BackendException) {
            return null;
        }

        return new self($locker);
    }

    /**
     * Waits until the name is free here, and returns what is left of the timeout.
     *
     * @throws \SLock\TimeoutException
     */
    public function awaitFree(string $name, float $timeout): float
    {
        $start = microtime(true);

        return $this->locker->synchronized($name, static fn(): float => $timeout - (microtime(true) - $start), $timeout);
    }
}
