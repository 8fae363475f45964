<?php

declare(strict_types=1);

namespace SLock\Bridge\Laravel;

use Illuminate\Console\CacheCommandMutex;
use Illuminate\Contracts\Cache\Factory;

/**
 * The option --isolated, which Laravel has since version 9. A command holds its lock for as long as it runs.
 *
 * @internal
 */
final class CommandMutex extends CacheCommandMutex
{
    private readonly ScopedLocks $locks;

    public function __construct(Factory $cache)
    {
        parent::__construct($cache);
        $this->locks = new ScopedLocks();
    }

    public function create(mixed $command): bool
    {
        $name = $this->commandMutexName($command);
        $seconds = method_exists($command, 'isolationLockExpiresAt') ? $this->secondsUntil($command->isolationLockExpiresAt()) : 3600;
        $lock = ScopedLocks::make($this->cache->store($this->store), $name, $seconds);

        return $lock === null ? parent::create($command) : $this->locks->take($name, $lock);
    }

    public function forget(mixed $command): bool
    {
        return $this->locks->release($this->commandMutexName($command)) || parent::forget($command);
    }
}
