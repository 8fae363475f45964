--TEST--
A shared hold has no fence
--FILE--
<?php

namespace SLock\Testing;

use SLock\UnsupportedException;

require __DIR__ . '/../support/autoload.php';

Backend::needs('shared');
$lock = new_lock();
$lock->lockShared('a');
throws(UnsupportedException::class, fn() => $lock->fence('a'));
same(true, $lock->release('a'));
done();
--EXPECT--
ok
