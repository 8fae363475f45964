--TEST--
A waiter is woken by the release, long before its next poll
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
$proxy = new Proxy($redis);
$lock = new_lock();
$waiter = new Peer(['dsn' => $proxy->dsn()]);
$lock->lock('a');
$waiter->queue('lock', 'a');
takes(0, 0.025, static fn(): array => [$lock->release('a'), $waiter->result()]);
$waiter->release('a');
$lock->lock('a');
$proxy->requests();
throws(TimeoutException::class, static fn() => $waiter->lock('a', 1));
between(2, 60, count($proxy->requests()), 'requests in a second of waiting');
done();
--EXPECT--
ok
