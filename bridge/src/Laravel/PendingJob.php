<?php

declare(strict_types=1);

namespace SLock\Bridge\Laravel;

use Illuminate\Database\Connection;
use SLock\BackendException;

/**
 * The lock of one unique job that was dispatched inside a transaction.
 *
 * @internal
 */
final class PendingJob
{
    /** A rollback to below this level undoes the dispatch. */
    public int $level;

    public bool $isQueued = false;

    public function __construct(
        public readonly string $name,
        private readonly Holder $holder,
        public Connection $connection,
    ) {
        $this->level = $connection->transactionLevel();
        $holder->scoped = true;
        $holder->laterToken = random_bytes(16);
    }

    /** Lets a worker end the lock. It still ends with this object, unless confirm() follows. */
    public function handOver(): void
    {
        if ($this->holder->attached !== null) {
            $this->holder->handOver((string) $this->holder->laterToken, $this->holder->deadline - microtime(true));
        }
    }

    public function confirm(): void
    {
        self::logOutage($this->handOver(...));
        $this->holder->forget();
    }

    public function cancel(): void
    {
        self::logOutage($this->holder->end(...));
    }

    /** The transaction has ended, and an exception now would hide how. */
    private static function logOutage(\Closure $step): void
    {
        try {
            $step();
        } catch (BackendException $error) {
            error_log("SLock: the lock of a unique job could not be settled at the end of a transaction: {$error->getMessage()}");
        }
    }
}
