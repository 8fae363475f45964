--TEST--
A hold is valid for its lease less the time spent and the drift, and one with no validity left is not granted
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

use SLock\BackendException;

require __DIR__ . '/../redis/support/autoload.php';

$nodes = use_redlock();
$lock = new_lock(ttl: 100, renew: false);
$lock->lock('a');
between(90, 99, $lock->remaining('a'), 'remaining');

$slow = dsns(array_map(static fn(RedisServer $node): Proxy => new Proxy($node, delay: 0.2), $nodes));
$lock = new_lock(dsn: $slow, ttl: 10, renew: false);
$lock->lock('b');
between(5, 9.7, $lock->remaining('b'), 'remaining behind a slow network');
$lock->release('b');
throws(BackendException::class, static fn() => briefly(new_lock(dsn: $slow, ttl: 0.1))->tryLock('c'));
done();
--EXPECT--
ok
