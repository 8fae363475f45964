--TEST--
A killed holder is noticed soon after its first waiters died, however many wait for other names
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::freshTable();
$others = new Child(<<<'PHP'
    $holder = new_lock();
    $holder->lockAll(range(1, 1000));
    $lock = new_lock(sleep: fn() => Fiber::suspend());
    foreach (range(1, 1000) as $name) {
        ($fibers[] = new Fiber(fn() => $lock->lock($name, 60)))->start();
    }
    say('waiting');
    hear();
    PHP);
$others->expect('waiting');
$holder = new Peer();
$holder->lock('a');
$waiters = array_map(static fn(): Peer => (new Peer())->queue('lock', 'a', PATIENCE), range(1, 4));
$last = array_pop($waiters);
usleep(100_000);
array_map(static fn(Peer $waiter) => $waiter->kill(), $waiters);
$holder->kill();
takes(0, 0.15, $last->result(...));
$others->kill();
done();
--EXPECT--
ok
