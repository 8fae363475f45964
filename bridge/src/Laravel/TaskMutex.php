<?php

declare(strict_types=1);

namespace SLock\Bridge\Laravel;

use Illuminate\Console\Scheduling\CacheEventMutex;
use Illuminate\Console\Scheduling\CallbackEvent;
use Illuminate\Console\Scheduling\Event;
use Illuminate\Contracts\Cache\Factory;

/**
 * withoutOverlapping() for the scheduler. A task in the foreground holds its lock for as long as it runs.
 *
 * @internal
 */
final class TaskMutex extends CacheEventMutex
{
    private readonly ScopedLocks $locks;

    /** @var array<string, resource> By mutex name. */
    private array $files = [];

    public function __construct(Factory $cache)
    {
        parent::__construct($cache);
        $this->locks = new ScopedLocks();
    }

    public function create(Event $event): bool
    {
        $lock = $this->lockOf($event);
        if ($lock === null) {
            return parent::create($event);
        }
        if (!$this->locks->take($event->mutexName(), $lock)) {
            return false;
        }
        if ($event instanceof CallbackEvent || $this->lockFile($event->mutexName())) {
            return true;
        }
        $lock->release();

        return false;
    }

    public function exists(Event $event): bool
    {
        return $this->lockOf($event)?->isLocked() ?? parent::exists($event);
    }

    public function forget(Event $event): void
    {
        $name = $event->mutexName();
        if (isset($this->files[$name])) {
            // Closing it would leave it locked by any daemon that the command started.
            flock($this->files[$name], LOCK_UN);
            unset($this->files[$name]);
        }
        if (!$this->locks->release($name)) {
            $lock = $this->lockOf($event);
            $lock === null ? parent::forget($event) : $lock->forceRelease();
        }
    }

    /** Null where Laravel's way stays: on other stores, and for a task that outlives the scheduler. */
    private function lockOf(Event $event): ?Lock
    {
        return $event->runInBackground ? null : ScopedLocks::make($this->cache->store($this->store), $event->mutexName(), (int) ($event->expiresAt * 60));
    }

    /**
     * If only the scheduler is killed, the lock is free while its command runs on. The command inherits this file lock,
     * which keeps the host from starting it again meanwhile. False if such a command has it.
     */
    private function lockFile(string $name): bool
    {
        $path = storage_path('framework/schedule-' . hash('xxh128', $name) . '.lock');
        // Another user may have made the file. On a read-only disk there is none, and the task runs without it.
        $file = @fopen($path, 'c') ?: @fopen($path, 'r');
        if ($file === false) {
            return true;
        }
        $busy = 0;
        if (flock($file, LOCK_EX | LOCK_NB, $busy)) {
            $this->files[$name] = $file;
        }

        return $busy !== 1;
    }
}
