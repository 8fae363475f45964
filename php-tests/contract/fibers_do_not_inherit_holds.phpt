--TEST--
A new fiber does not own the holds of a finished one, even at its address
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock(reentrant: true);
(new \Fiber(fn() => $lock->lock('a')))->start();
(new \Fiber(fn() => same(false, $lock->tryLock('a'))))->start();
same(true, $lock->release('a'));
free('a');
done();
--EXPECT--
ok
