<?php

declare(strict_types=1);

namespace SLock\Bridge\Laravel;

use Illuminate\Console\CacheCommandMutex;
use Illuminate\Console\Command;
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

    /** @param Command $command */
    public function create(mixed $command): bool
    {
        $name = $this->commandMutexName($command);
        $custom = [$command, 'isolationLockExpiresAt'];
        /** @var \DateTimeInterface|\DateInterval|int $end */
        $end = method_exists(...$custom) && is_callable($custom) ? $custom() : 3600;
        $lock = ScopedLocks::make($this->cache->store($this->store), $name, $this->secondsUntil($end));

        return $lock === null ? parent::create($command) : $this->locks->take($name, $lock);
    }

    /** @param Command $command */
    public function forget(mixed $command): bool
    {
        return $this->locks->release($this->commandMutexName($command)) || (bool) parent::forget($command);
    }
}
