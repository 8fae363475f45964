--TEST--
With a limit, a reader enters only while fewer than that hold the name
--FILE--
<?php

namespace SLock\Testing;

use SLock\TimeoutException;

require __DIR__ . '/../support/autoload.php';

Backend::needs('limit');
$lock = new_lock();
$lock->lockShared('pool', limit: 2);
[$second, $third] = [new Peer(), new Peer()];
same(true, $second->tryLockShared('pool', 2));
same(false, $third->tryLockShared('pool', 2));
throws(TimeoutException::class, fn() => $third->lockShared('pool', 0.02, 2));

same(true, $third->tryLockShared('pool', 3));
$third->release('pool');

$third->queue('lockShared', 'pool', limit: 2);
$lock->release('pool');
same('pool', $third->result());
same(false, $lock->tryLockShared('pool', 2));
same(true, $lock->tryLockShared('pool'));
done();
--EXPECT--
ok
