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

$proxy = new Proxy(use_redis());
$lock = new_lock();
$waiter = new Peer(['dsn' => $proxy->dsn(), 'ttl' => 600]);
$lock->lock('a');
$waiter->queue('lock', 'a');
$proxy->inflict(Mishap::LosePush, Proxy::MESSAGE, PHP_INT_MAX);
$lock->release('a');
same('a', $waiter->result());
check($proxy->mend() > 0, 'a wake-up was lost');
held('a');
same(true, $waiter->release('a'));
free('a');
done();
--EXPECT--
ok
