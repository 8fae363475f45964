--TEST--
A lockAll() that fails logs no loss for names that expired meanwhile, however late the server answers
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

$redis = new RedisServer();
$other = new_lock(dsn: $redis->dsn());
$other->lock('c');
$proxy = new Proxy($redis, delay: 0.15);
$lock = new_lock(dsn: $proxy->dsn(), ttl: 1, renew: false);
works($lock);
throws(TimeoutException::class, fn() => $lock->lockAll(['a', 'b', 'c'], 1.6));
// A loss would be logged, and so be in this test's output, by the next calls.
works($lock);
done();
--EXPECT--
ok
