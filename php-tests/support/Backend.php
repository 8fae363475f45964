<?php

declare(strict_types=1);

namespace SLock\Testing;

/** The back end on which the contract suite is running. */
final class Backend
{
    /** The program that each back end needs. */
    public const PROGRAMS = [
        'shm' => null,
        'redis' => 'redis-server',
        'sentinel' => 'redis-server',
        'cluster' => 'redis-server',
        'redlock' => 'redis-server',
        'flock' => null,
        'mysql' => 'mariadbd',
    ];

    /** Starts the back end's servers and returns its DSN, as php.ini spells it. */
    public static function start(string $name): string
    {
        return match ($name) {
            'shm' => 'shm://' . Scratch::table(),
            'redis' => (new RedisServer())->dsn(),
            'sentinel' => (new RedisSentinel(downAfter: PATIENCE))->dsn(),
            'cluster' => (new RedisCluster())->dsn(),
            'redlock' => implode(' ', (new RedLock())->dsn()),
            'flock' => 'flock://' . Scratch::dir(),
            'mysql' => (new MariaDb())->dsn(),
        };
    }
}
