<?php

declare(strict_types=1);

namespace SLock\Torture;

use Illuminate\Cache\PhpRedisLock;
use Illuminate\Redis\Connections\PhpRedisConnection;

/** The lock that Laravel's RedisStore makes. */
final class LaravelLock extends FrameworkLock
{
    protected function acquire(\Redis|\RedisCluster $redis, string $key, bool $shared): ?\Closure
    {
        require_once 'Illuminate/Cache/autoload.php';
        /** @var \Redis $redis Laravel's cluster connection differs in nothing that a lock uses. */
        $lock = new PhpRedisLock(new PhpRedisConnection($redis), $key, self::TTL, bin2hex(random_bytes(8)));

        return $lock->acquire() ? $lock->release(...) : null;
    }

    protected function interval(): float
    {
        return 0.25;
    }
}
