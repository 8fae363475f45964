<?php

declare(strict_types=1);

namespace SLock\Bridge\Laravel;

use Illuminate\Contracts\Events\Dispatcher;
use Illuminate\Database\Connection;
use Illuminate\Database\Events\ConnectionEvent;
use Illuminate\Database\Events\TransactionBeginning;
use Illuminate\Database\Events\TransactionCommitted;
use Illuminate\Database\Events\TransactionRolledBack;
use Illuminate\Foundation\Http\Events\RequestHandled;
use Illuminate\Queue\Events\Looping;
use SLock\Bridge\KeptLocks;

/**
 * Follows the application's database transactions by their events. Laravel begins the transaction that wraps a test without
 * an event, so that one doesn't count.
 *
 * @internal
 */
final class Transactions
{
    public readonly KeptLocks $kept;

    /** @var array<int, array{connection: Connection, outside: int}> By object id, oldest first. `outside` is the level before it began. */
    private array $open = [];

    public function __construct(
        public readonly UniqueJobs $uniqueJobs,
    ) {
        $this->kept = new KeptLocks();
    }

    public function follow(Dispatcher $events): void
    {
        $events->listen(TransactionBeginning::class, fn(ConnectionEvent $event) => $this->began($event->connection));
        $events->listen(TransactionCommitted::class, fn(ConnectionEvent $event) => $this->committed($event->connection));
        $events->listen([TransactionRolledBack::class, Looping::class, RequestHandled::class], $this->noticeRollbacks(...));
        $this->uniqueJobs->follow($events);
    }

    /** The connection whose open transaction began last; null outside of transactions. */
    public function current(): ?Connection
    {
        if ($this->open === []) {
            return null;
        }
        $this->noticeRollbacks();

        return $this->open === [] ? null : $this->open[array_key_last($this->open)]['connection'];
    }

    /** Whether the connection is in a transaction other than one that wraps a test. */
    public function counts(Connection $connection): bool
    {
        $this->noticeRollbacks();

        return isset($this->open[spl_object_id($connection)]);
    }

    /** Laravel has taken the lock of a unique job. */
    public function dispatching(string $name, Holder $holder): void
    {
        $connection = $this->current();
        if ($connection !== null) {
            $this->uniqueJobs->add(new PendingJob($name, $holder, $connection));
        }
    }

    private function began(Connection $connection): void
    {
        $outside = $connection->transactionLevel() - 1;
        $this->rolledBack($connection, $outside);
        $this->noticeRollbacks();
        $this->open[spl_object_id($connection)] ??= ['connection' => $connection, 'outside' => $outside];
        $this->kept->began($connection);
        try {
            // The application's own callbacks run before the event. They may throw, or queue a job that needs one of the locks.
            $connection->afterCommit(fn() => $this->committed($connection));
        } catch (\RuntimeException) {
            // A connection that was made by hand may have no such callbacks.
            return;
        }
    }

    private function committed(Connection $connection): void
    {
        $level = $connection->transactionLevel();
        $this->uniqueJobs->committed($connection, $level, $this->isOver($connection, $level));
        $this->endIfOver($connection, $level);
    }

    /** A commit that fails and a connection that is lost have no event, so this looks at every connection. */
    private function noticeRollbacks(): void
    {
        foreach ($this->open as ['connection' => $connection]) {
            $this->rolledBack($connection, $connection->transactionLevel());
        }
    }

    private function rolledBack(Connection $connection, int $level): void
    {
        $this->uniqueJobs->rolledBack($connection, $level);
        $this->endIfOver($connection, $level);
    }

    private function endIfOver(Connection $connection, int $level): void
    {
        if ($this->isOver($connection, $level)) {
            unset($this->open[spl_object_id($connection)]);
            $this->kept->ended($connection);
        }
    }

    private function isOver(Connection $connection, int $level): bool
    {
        return $level <= ($this->open[spl_object_id($connection)]['outside'] ?? $level);
    }
}
