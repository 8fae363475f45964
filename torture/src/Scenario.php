<?php

declare(strict_types=1);

namespace SLock\Torture;

/** A back end, and the pace of the faults on it. */
enum Scenario: string
{
    case Shm = 'shm';
    case ShmLease = 'shm-lease';
    case Flock = 'flock';
    case Redis = 'redis';
    case Sentinel = 'sentinel';
    case Cluster = 'cluster';
    case RedLock = 'redlock';
    case Mysql = 'mysql';

    /** Its name in the test harness. */
    public function backend(): string
    {
        return $this === self::ShmLease ? 'shm' : $this->value;
    }

    public function isLocal(): bool
    {
        return in_array($this->backend(), ['shm', 'flock'], true);
    }

    public function renews(): bool
    {
        return $this !== self::ShmLease;
    }

    /** Whether a live holder can lose its lock by time alone. */
    public function expires(): bool
    {
        return !in_array($this, [self::Shm, self::Flock, self::Mysql], true);
    }

    /** Seconds. Also the measure for long holds, stops and outages. */
    public function lease(): float
    {
        return $this->isLocal() ? 0.1 : 1.0;
    }

    /** Mean seconds between two kills. A remote name stays taken for a lease after each. */
    public function killEvery(): float
    {
        return match ($this) {
            self::Shm, self::Flock => 0.015,
            self::ShmLease, self::Mysql => 0.1,
            default => 0.7,
        };
    }
}
