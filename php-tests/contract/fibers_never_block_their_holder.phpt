--TEST--
A wait that would block the thread of the holder throws at once
--FILE--
<?php

namespace SLock\Testing;

use SLock\DeadlockException;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock();
$fiber = new \Fiber(fn() => $lock->synchronized('fiber', \Fiber::suspend(...)));
$fiber->start();
$lock->lock('main');
takes(0, 0.5, function () use ($lock) {
    throws(DeadlockException::class, fn() => $lock->lock('fiber'));
    throws(DeadlockException::class, fn() => briefly(new_lock())->lock('fiber'));
    throws(DeadlockException::class, fn() => (new \Fiber(fn() => $lock->lock('main')))->start());
});

$polling = new_lock(sleep: fn() => usleep(1000));
takes(0, 0.5, fn() => throws(DeadlockException::class, fn() => $polling->lock('main')));
done();
--EXPECT--
ok
