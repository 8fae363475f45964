--TEST--
The lease counts from before the request was sent
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$redis = new RedisServer();
$proxy = new Proxy($redis, delay: 0.15);
$lock = new_lock(dsn: $proxy->dsn(), ttl: 10, renew: false);
works($lock);
$lock->lock('a');
between(5, 9.85, $lock->remaining('a'), 'remaining');
same(true, $lock->release('a'));
done();
--EXPECT--
ok
