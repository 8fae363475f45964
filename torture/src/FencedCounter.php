<?php

declare(strict_types=1);

namespace SLock\Torture;

use SLock\Testing\RedisClient;

/** Numbers in a Redis of their own, which refuses any fence below the highest that it has seen. */
final class FencedCounter implements Counter
{
    private const SCRIPT = <<<'LUA'
        if tonumber(ARGV[1]) < tonumber(redis.call('HGET', KEYS[1], 'fence') or 0) then return -1 end
        redis.call('HSET', KEYS[1], 'fence', ARGV[1])
        if ARGV[2] then redis.call('HSET', KEYS[1], 'value', ARGV[2]) end
        return tonumber(redis.call('HGET', KEYS[1], 'value') or 0)
        LUA;

    private readonly RedisClient $redis;

    public function __construct(int $port)
    {
        $this->redis = new RedisClient($port);
    }

    public function read(int $name, int $fence): int
    {
        return (int) $this->redis->command('EVAL', self::SCRIPT, 1, $name, $fence);
    }

    public function write(int $name, int $fence, int $value): int
    {
        return (int) $this->redis->command('EVAL', self::SCRIPT, 1, $name, $fence, $value);
    }
}
