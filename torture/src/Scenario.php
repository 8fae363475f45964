<?php

declare(strict_types=1);

namespace SLock\Torture;

/** A back end, and the pace of the faults on it. */
enum Scenario: string
{
    case Shm = 'shm';
    case ShmLease = 'shm-lease';
    case Flock = 'flock';
    case Mysql = 'mysql';
    case PostgreSql = 'postgresql';
    case PgBouncer = 'postgresql-pgbouncer';
    case Redis = 'redis';
    case RedisLease = 'redis-lease';
    case RedisVolatile = 'redis-volatile';
    case RedisAllKeys = 'redis-allkeys';
    case RedisTwemproxy = 'redis-twemproxy';
    case RedisHaProxy = 'redis-haproxy';
    case Sentinel = 'sentinel';
    case Cluster = 'cluster';
    case RedLock = 'redlock';

    /** Its name in the harness. */
    public function backend(): string
    {
        return explode('-', $this->value)[0];
    }

    public function isLocal(): bool
    {
        return in_array($this->backend(), ['shm', 'flock'], true);
    }

    public function isRedis(): bool
    {
        return !$this->isLocal() && !$this->isSql();
    }

    public function isSql(): bool
    {
        return in_array($this->backend(), ['mysql', 'postgresql'], true);
    }

    /** Whether its servers have Settings::DEAF_USER. */
    public function hasDeafUser(): bool
    {
        return in_array($this, [self::Redis, self::RedisLease, self::RedisVolatile, self::RedisAllKeys, self::Cluster], true);
    }

    /** Whether its partitions split the network, also between its servers. The others' cut a proxy. */
    public function splits(): bool
    {
        return $this === self::Sentinel || $this === self::Cluster;
    }

    public function renews(): bool
    {
        return $this !== self::ShmLease && $this !== self::RedisLease;
    }

    /** Whether a live holder can lose its lock by time alone. */
    public function expires(): bool
    {
        return $this->isRedis() || $this === self::ShmLease;
    }

    /** Whether a live holder can lose its lock, and has a fence by which the store can refuse its writes. */
    public function needsFencedStore(): bool
    {
        return $this->expires() || $this->backend() === 'postgresql';
    }

    /** Seconds. Also the measure for long holds, stops and outages. */
    public function lease(): float
    {
        return match (true) {
            $this->isLocal() => 0.1,
            $this === self::RedisLease => 2.0,
            default => 1.0,
        };
    }

    /** Seconds after a fault on the servers for which a call may still fail: a lease, and the time to find a master. */
    public function recovery(): float
    {
        return $this->lease() + match ($this) {
            self::RedisTwemproxy, self::RedisHaProxy, self::Sentinel, self::Cluster => 2.0,
            default => $this->isRedis() ? $this->lease() : 0.0,
        };
    }

    /** The longest for which a server that has just become the master grants nothing. */
    public function grace(): float
    {
        return $this->isRedis() ? 5.0 : 0.0;
    }

    /** Mean seconds between two of one worker's forks and exits. Redis has more workers, and each new one must connect. */
    public function misbehaveEvery(): float
    {
        return $this->isRedis() ? 5.0 : 1.5;
    }

    /** Mean seconds between two kills. A remote name stays taken for a lease after each. */
    public function killEvery(): float
    {
        return match ($this) {
            self::Shm, self::Flock => 0.015,
            self::ShmLease, self::Mysql, self::PostgreSql, self::PgBouncer => 0.1,
            default => 0.7 * $this->lease(),
        };
    }
}
