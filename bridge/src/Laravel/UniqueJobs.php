<?php

declare(strict_types=1);

namespace SLock\Bridge\Laravel;

use Illuminate\Contracts\Container\Container;
use Illuminate\Contracts\Events\Dispatcher;
use Illuminate\Contracts\Queue\Factory;
use Illuminate\Contracts\Queue\ShouldBeUnique;
use Illuminate\Database\Connection;
use Illuminate\Database\Events\ConnectionEvent;
use Illuminate\Queue\DatabaseQueue;
use Illuminate\Queue\Events\JobQueued;

/**
 * The locks of unique jobs whose dispatch a rollback would undo: jobs that wait for the commit, and jobs in a database queue.
 *
 * Such a lock stays with this process, and so also ends if the process dies. It is handed over just before a worker can see
 * the job, and is for good once the job is sure to be in its queue.
 *
 * @internal
 */
final class UniqueJobs
{
    /** How Laravel's names for these locks begin. */
    public const PREFIX = 'laravel_unique_job:';

    /** @var array<int, PendingJob> Oldest first. */
    private array $pending = [];

    public function __construct(
        private readonly Container $app,
    ) {}

    /** Laravel 8 lacks the events that are named by strings. It needs neither, as its workers end the lock by force. */
    public function follow(Dispatcher $events): void
    {
        $events->listen('Illuminate\Queue\Events\JobQueueing', $this->queueing(...));
        $events->listen(JobQueued::class, fn(JobQueued $event) => $this->queueing($event, done: true));
        $events->listen('Illuminate\Database\Events\TransactionCommitting', function (ConnectionEvent $event): void {
            foreach ($this->on($event->connection) as $job) {
                $job->handOver();
            }
        });
    }

    public function add(PendingJob $job): void
    {
        $this->pending[] = $job;
    }

    /** Lets this process end the lock by its owner, as the queue "sync" does. */
    public function handOver(string $name): void
    {
        foreach ($this->pending as $job) {
            if ($job->name === $name) {
                $job->handOver();
            }
        }
    }

    public function committed(Connection $connection, int $level, bool $outermost): void
    {
        foreach ($this->on($connection) as $at => $job) {
            $job->level = min($job->level, $level);
            if ($outermost) {
                unset($this->pending[$at]);
                $job->confirm();
            }
        }
    }

    public function rolledBack(Connection $connection, int $level): void
    {
        foreach ($this->on($connection) as $at => $job) {
            if ($job->level > $level) {
                unset($this->pending[$at]);
                $job->cancel();
            }
        }
    }

    /**
     * Laravel queues a unique job right after it takes the lock, unless the job waits for the commit.
     *
     * @param JobQueued $event Or JobQueueing, which has the same properties.
     */
    private function queueing(object $event, bool $done = false): void
    {
        $at = array_key_last($this->pending);
        if ($at === null || $this->pending[$at]->isQueued || !self::isUnique($event->job)) {
            return;
        }
        $job = $this->pending[$at];
        $job->isQueued = $done;
        /** @var Factory $queues */
        $queues = $this->app->make('queue');
        $queue = $queues->connection($event->connectionName);
        $database = $queue instanceof DatabaseQueue ? $queue->getDatabase() : null;
        if ($database !== null && $database->transactionLevel() > 0) {
            $job->connection = $database;
            $job->level = $database->transactionLevel();
        } elseif ($done) {
            unset($this->pending[$at]);
            $job->confirm();
        } else {
            $job->handOver();
        }
    }

    /** A queued listener is wrapped in a job that has a property instead of the interface. */
    private static function isUnique(mixed $job): bool
    {
        return $job instanceof ShouldBeUnique || is_object($job) && (get_object_vars($job)['shouldBeUnique'] ?? false) === true;
    }

    /** @return array<int, PendingJob> */
    private function on(Connection $connection): array
    {
        return array_filter($this->pending, static fn(PendingJob $job): bool => $job->connection === $connection);
    }
}
