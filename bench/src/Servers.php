<?php

declare(strict_types=1);

namespace SLock\Bench;

use SLock\Testing\RedisServer;
use SLock\Testing\Scratch;

/** The back ends that cases share, started at first use. */
final class Servers
{
    /** @var array<int, RedisServer> */
    private static array $redis = [];

    public static function table(): string
    {
        return 'shm://' . Scratch::table();
    }

    /** An empty Redis that knows the bare recipe's script. */
    public static function redis(int $node = 0): RedisServer
    {
        self::$redis[$node] ??= new RedisServer();
        $redis = self::$redis[$node];
        $redis->command('FLUSHALL');
        $redis->command('SCRIPT', 'LOAD', Contenders::COMPARE_AND_DELETE);

        return $redis;
    }

    /** @return list<int> The ports of that many Redis servers. */
    public static function nodes(int $count): array
    {
        return array_map(static fn(int $node): int => self::redis($node)->port, range(0, $count - 1));
    }

    /**
     * @param list<int> $ports
     * @return list<string>
     */
    public static function dsns(array $ports): array
    {
        return array_map(static fn(int $port): string => "redis://127.0.0.1:{$port}", $ports);
    }
}
