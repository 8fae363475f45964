--TEST--
$sleep may call the same object, which also works outside the fibers that $sleep needs
--FILE--
<?php

namespace SLock\Testing;

use SLock\DeadlockException;

require __DIR__ . '/../support/autoload.php';

$holder = new Peer();
$holder->lock('busy');
$rounds = 0;
$lock = new_lock(sleep: function () use (&$lock, &$rounds, $holder): void {
    same(true, $lock->synchronized('inner', fn() => $lock->holds('inner')));
    if (++$rounds === 3) {
        $holder->release('busy');
    }
});
same('busy', $lock->lock('busy'));
same(true, $lock->release('busy'));

$lock = new_lock(sleep: Loop::sleep(...));
same(true, $lock->release($lock->lock('a')));
$fiber = new \Fiber(fn() => $lock->synchronized('a', fn() => \Fiber::suspend('holding')));
for ($state = $fiber->start(); $state !== 'holding'; $state = $fiber->resume()) {
    usleep(1000);
}
throws(DeadlockException::class, fn() => $lock->lock('a', INF));
done();
--EXPECT--
ok
