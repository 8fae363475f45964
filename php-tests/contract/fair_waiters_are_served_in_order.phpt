--TEST--
Waiters are served in the order they came, before the releaser's next turn
--CONFLICTS--
# There a waiter that gets no CPU for 20 ms looks stopped, and is passed over.
shm
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unless(Backend::has('fairness'), Backend::name() . ' promises no order');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock();
$lock->lock('a');
$waiters = array_map(fn() => (new Peer())->queue('lock', 'a', 20), range(0, 3));
// A running process may barge during the first millisecond of a wait or of a turn.
$pause = fn() => usleep(5000);
$pause();
$lock->release('a');
foreach (array_keys($waiters) as $turn) {
    same(false, $lock->tryLock('a'), 'barging');
    same($turn, Peer::first($waiters));
    $waiters[$turn]->result();
    $pause();
    $waiters[$turn]->release('a');
    unset($waiters[$turn]);
}
done();
--EXPECT--
ok
