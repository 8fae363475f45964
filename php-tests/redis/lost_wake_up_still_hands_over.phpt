--TEST--
A waiter whose wake-up is lost finds that the lock was handed to it
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$redis = use_redis();
$proxy = new Proxy($redis);
$lock = new_lock();
$waiter = new Peer(['dsn' => $proxy->dsn('timeout=0.2'), 'ttl' => 600]);
foreach ([Mishap::LoseReply, Mishap::SwallowReply] as $mishap) {
    $lock->lock('a');
    $proxy->inflict($mishap, '/BLPOP/i', PHP_INT_MAX);
    $waiter->begin('lock', 'a');
    until('the waiter blocks', static fn(): bool => info($redis, 'blocked_clients') > 0);
    $lock->release('a');
    same('a', $waiter->result());
    check($proxy->mend() > 0, 'a wake-up was lost');
    held('a');
    same(true, $waiter->release('a'));
    free('a');
}
done();
--EXPECT--
ok
