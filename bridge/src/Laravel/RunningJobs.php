<?php

declare(strict_types=1);

namespace SLock\Bridge\Laravel;

use Illuminate\Contracts\Events\Dispatcher;
use Illuminate\Queue\Events\JobExceptionOccurred;
use Illuminate\Queue\Events\JobProcessed;
use Illuminate\Queue\Events\JobProcessing;

/**
 * The queued jobs that this process has begun and not finished.
 *
 * exit destroys local variables at once, but a lock in a job's property may live until the script's end.
 *
 * @internal
 */
final class RunningJobs
{
    /** @var array<int, true> By object id. */
    private static array $jobs = [];

    public static function follow(Dispatcher $events): void
    {
        $events->listen(JobProcessing::class, static function (JobProcessing $event): void {
            self::$jobs[spl_object_id($event->job)] = true;
        });
        $events->listen([JobProcessed::class, JobExceptionOccurred::class], static function (JobProcessed|JobExceptionOccurred $event): void {
            unset(self::$jobs[spl_object_id($event->job)]);
        });
    }

    /** For a destructor: whether it runs because the script has ended in the middle of a job. */
    public static function endedTheProcess(): bool
    {
        // At the script's end nothing is on the stack but that destructor and this call.
        return self::$jobs !== [] && count(debug_backtrace(DEBUG_BACKTRACE_IGNORE_ARGS, 3)) === 2;
    }
}
