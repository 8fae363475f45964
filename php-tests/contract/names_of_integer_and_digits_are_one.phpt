--TEST--
123 and '123' are one name
--FILE--
<?php

namespace SLock\Testing;

use SLock\DeadlockException;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock();
$lock->lock(123);
held('123');
same(true, $lock->holds('123'));
throws(DeadlockException::class, fn() => $lock->lock('123'));
same(true, $lock->release('123'));
free(123);
done();
--EXPECT--
ok
