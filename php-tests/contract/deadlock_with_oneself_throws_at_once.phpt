--TEST--
Waiting for a name that one holds, through any object, throws at once
--FILE--
<?php

namespace SLock\Testing;

use SLock\DeadlockException;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock();
$lock->lock(5);
foreach ([$lock, new_lock(), new_lock(reentrant: true)] as $object) {
    $deadlock = takes(0, 0.25, fn() => throws(DeadlockException::class, fn() => $object->lock(5, INF)));
    same('Detected deadlock.', $deadlock->getMessage());
    same(5, $deadlock->mutex);
    same([5], $deadlock->cycle);
}
held(5);
same(true, $lock->release(5));
free(5);
done();
--EXPECT--
ok
