--TEST--
Re-entry counts shared holds too, but is never an upgrade or a downgrade
--FILE--
<?php

namespace SLock\Testing;

use SLock\DeadlockException;

require __DIR__ . '/../support/autoload.php';

Backend::needs('shared');
$lock = new_lock(reentrant: true);
$lock->lockShared('read');
$lock->lockShared('read');
throws(DeadlockException::class, fn() => $lock->lock('read'));
same(false, $lock->tryLock('read'));
$lock->release('read');
held('read');
$lock->release('read');
free('read');

$lock->lock('write');
throws(DeadlockException::class, fn() => $lock->lockShared('write'));
same(false, $lock->tryLockShared('write'));
done();
--EXPECT--
ok
