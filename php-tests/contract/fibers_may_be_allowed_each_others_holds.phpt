--TEST--
After allowOtherFibers(), a fiber acts on another's hold by name, and still can't take it
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock();
$lock->allowOtherFibers();
$fiber = new \Fiber(static fn() => \Fiber::suspend($lock->lock('a')));
$fiber->start();
same([true, false], [$lock->holds('a'), $lock->tryLock('a')]);
$lock->clean();
held('a');
same(true, $lock->release('a'));
free('a');
done();
--EXPECT--
ok
