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
usually_within(0.025, 9, static function () use ($lock, $waiter): float {
    $lock->lock('a');
    $waiter->queue('lock', 'a');
    $released = now();
    $lock->release('a');
    $waiter->result();
    $woken = $waiter->ended;
    $waiter->release('a');

    return $woken - $released;
});
$lock->lock('a');
$proxy->requests();
throws(TimeoutException::class, static fn() => $waiter->lock('a', 1));
between(2, 60, count($proxy->requests()), 'requests in a second of waiting');
done();
--EXPECT--
ok
