--TEST--
release(), clean() and releaseAll() leave a running fiber's holds, but not a finished one's
--FILE--
<?php

namespace SLock\Testing;

use SLock;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock();
$fiber = new \Fiber(function () use ($lock) {
    $lock->lockAll(['a', 'b']);
    same(false, $lock->release('main'));
    \Fiber::suspend();
    same(true, $lock->holds('a'));
});
$lock->lock('main');
$fiber->start();
same(false, $lock->release('a'));
same(false, $lock->tryLock('a'));
$lock->clean();
SLock::releaseAll();
held('a', 'b');
free('main');

$fiber->resume();
held('a', 'b');
same(true, $lock->release('a'));
$lock->clean();
free('a', 'b');
done();
--EXPECT--
ok
