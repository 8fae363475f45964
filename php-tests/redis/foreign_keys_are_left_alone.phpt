--TEST--
A key of any type that SLock did not write is never taken, listed or deleted
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

use SLock\TimeoutException;

require __DIR__ . '/support/autoload.php';

$redis = use_redis();
$writes = ['SET' => ['data'], 'HSET' => ['field', 1], 'RPUSH' => ['item'], 'SADD' => ['member'], 'ZADD' => [1, 'member']];
$lock = new_lock();
foreach ($writes as $command => $arguments) {
    $redis->command($command, key_of($command), ...$arguments);
    $dump = static fn(): array => [$redis->command('DUMP', key_of($command)), $redis->command('PTTL', key_of($command))];
    $before = $dump();
    same([false, false], [$lock->tryLock($command), $lock->forceRelease($command)], $command);
    throws(TimeoutException::class, static fn() => $lock->lock($command, 0.02));
    same($before, $dump(), $command);
}
same([], $lock->locks());
done();
--EXPECT--
ok
