--TEST--
A waiter gets the name soon after its release, and not before
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock();
$peer = new Peer();
for ($round = 0; $round < 3; $round++) {
    $lock->lock('a');
    $peer->queue('lock', 'a', INF);
    // A waiter that polls has slowed down by then.
    same(false, $peer->speaks(0.1));
    takes(0, 0.06, fn() => same([true, 'a'], [$lock->release('a'), $peer->result()]));
    same(false, $lock->tryLock('a'));
    $peer->release('a');
}
done();
--EXPECT--
ok
