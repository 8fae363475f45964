--TEST--
Objects of one process read together, but none may wait to write
--FILE--
<?php

namespace SLock\Testing;

use SLock\DeadlockException;

require __DIR__ . '/../support/autoload.php';

Backend::needs('shared');
$locks = array_map(fn() => new_lock(), range(1, 100));
foreach ($locks as $lock) {
    same(true, $lock->tryLockShared('a'));
}
throws(DeadlockException::class, fn() => $lock->lockShared('a'));
throws(DeadlockException::class, fn() => $lock->lock('a'));
throws(DeadlockException::class, fn() => briefly(new_lock())->lock('a'));
$locks = [];
held('a');
$lock->clean();
free('a');
done();
--EXPECT--
ok
