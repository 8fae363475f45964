<?php

declare(strict_types=1);

namespace SLock\Bench;

use SLock\Testing\Child;
use SLock\Testing\MariaDb;
use SLock\Testing\PostgreSql;
use SLock\Testing\Proxy;
use SLock\Testing\RedisCluster;
use SLock\Testing\RedisSentinel;
use SLock\Testing\RedisServer;
use SLock\Testing\RedLock;
use SLock\Testing\Scratch;

use const SLock\Testing\PATIENCE;

/** The back ends that cases share, started at first use. SLock has its default grace period on all, and that is over. */
final class Servers
{
    /** @var array<string, RedisServer> By eviction policy. */
    private static array $redis = [];

    private static ?RedLock $redLock = null;
    private static ?RedisSentinel $sentinel = null;
    private static ?RedisCluster $cluster = null;
    private static ?MariaDb $mysql = null;
    private static ?PostgreSql $postgresql = null;

    public static function table(): string
    {
        return 'shm://' . Scratch::table();
    }

    public static function redis(string $policy = 'noeviction'): RedisServer
    {
        if (!isset(self::$redis[$policy])) {
            $redis = new RedisServer($policy === 'noeviction' ? [] : ['maxmemory 256mb', "maxmemory-policy {$policy}"]);
            self::warm(self::dsn($redis), [$redis]);
            self::$redis[$policy] = $redis;
        }

        return self::$redis[$policy];
    }

    /** @return non-empty-list<RedisServer> Five. */
    public static function nodes(): array
    {
        if (self::$redLock === null) {
            self::$redLock = new RedLock();
            self::warm(self::$redLock->dsn(grace: null), []);
        }

        return self::$redLock->nodes;
    }

    public static function sentinel(): RedisSentinel
    {
        if (self::$sentinel === null) {
            self::$sentinel = new RedisSentinel(downAfter: PATIENCE);
            self::warm(self::$sentinel->dsn(grace: null), self::$sentinel->nodes);
        }

        return self::$sentinel;
    }

    public static function cluster(): RedisCluster
    {
        if (self::$cluster === null) {
            self::$cluster = new RedisCluster(replicas: 1);
            self::warm(self::$cluster->dsn(grace: null), self::$cluster->nodes);
        }

        return self::$cluster;
    }

    public static function mysql(): MariaDb
    {
        return self::$mysql ??= new MariaDb();
    }

    public static function postgresql(): PostgreSql
    {
        return self::$postgresql ??= new PostgreSql();
    }

    public static function dsn(RedisServer|Proxy $node): string
    {
        return $node->dsn(grace: null);
    }

    /**
     * @param list<RedisServer|Proxy> $nodes
     * @return list<int>
     */
    public static function ports(array $nodes): array
    {
        return array_map(static fn(RedisServer|Proxy $node): int => $node->port, $nodes);
    }

    /**
     * Waits out the grace period, on every shard, and loads the bare recipe's script.
     *
     * @param string|list<string> $dsn
     * @param list<RedisServer> $nodes
     */
    public static function warm(string|array $dsn, array $nodes): void
    {
        $child = new Child('$lock = new SLock(' . var_export($dsn, true) . ', timeout: 20, ttl: 1); foreach (range(1, 20) as $name) { $lock->release($lock->lock($name)); } say("warm");');
        $child->expect('warm');
        $child->finish();
        $child->stop();
        array_map(static fn(RedisServer $node): mixed => $node->command('SCRIPT', 'LOAD', Contenders::COMPARE_AND_DELETE), $nodes);
    }
}
