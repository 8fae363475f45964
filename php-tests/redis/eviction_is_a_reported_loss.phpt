--TEST--
A holder whose key was evicted is told
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

use SLock\LostException;

require __DIR__ . '/support/autoload.php';

$redis = use_redis(['maxmemory-policy volatile-ttl']);
$lock = new_lock(ttl: 600);
$lock->lock('a');
$lock->lockShared('b');
$redis->command('CONFIG', 'SET', 'maxmemory', 1);
until('both keys are evicted', static fn(): bool => info($redis, 'evicted_keys') >= 2 && $redis->command('DBSIZE') === 0);
$redis->command('CONFIG', 'SET', 'maxmemory', 0);
throws(LostException::class, static fn() => $lock->fence('a'));
lost($lock, 'a');
lost($lock, 'b');
works($lock, 'a');
done();
--EXPECT--
ok
