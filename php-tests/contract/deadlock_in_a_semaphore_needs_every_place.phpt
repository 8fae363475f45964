--TEST--
Waiting for a semaphore is a deadlock only if no holder can leave
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unless(Backend::has('cycles'), Backend::name() . ' does not promise to detect cycles');
--FILE--
<?php

namespace SLock\Testing;

use SLock\DeadlockException;
use SLock\TimeoutException;

require __DIR__ . '/../support/autoload.php';

[$stuck, $other, $waiter] = [new Peer(), new Peer(), new Peer()];
$stuck->lockShared('pool', limit: 2);
$other->lockShared('pool', limit: 2);
$waiter->lock('a');
$stuck->queue('lock', 'a', 20);
throws(TimeoutException::class, fn() => $waiter->lockShared('pool', 0.4, 2));

$other->queue('lock', 'a', 20);
throws(DeadlockException::class, fn() => $waiter->lockShared('pool', 5, 2));
done();
--EXPECT--
ok
