--TEST--
A fiber that is dropped at any step of an acquire leaves nothing held, and the other holds alone
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('mariadbd');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$server = new MariaDb();
Backend::choose('mysql', $server->dsn());
$other = new Peer();
$own = new_lock();
$lock = new_lock(sleep: Loop::sleep(...));
foreach ([false, true] as $busy) {
    foreach (range(0, 5) as $steps) {
        $busy && $other->lock('a');
        $fiber = new \Fiber(fn() => $lock->synchronized('a', \Fiber::suspend(...), 20));
        $fiber->start();
        for ($step = 0; $step < $steps && !$fiber->isTerminated(); $step++) {
            usleep(5_000);
            $fiber->resume();
        }
        unset($fiber);
        $busy && $other->release('a');
        same('a', $other->lock('a', 2), "after {$steps} steps");
        $other->release('a');
        $own->holds('own') || same('own', $own->lock('own'));
    }
}
same(true, $own->release('own'));
done();
--EXPECT--
ok
