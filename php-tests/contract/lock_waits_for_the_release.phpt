--TEST--
A waiter gets the name soon after its release, and not before
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock();
$peer = new Peer();
usually_within(0.06, 5, function () use ($lock, $peer) {
    $lock->lock('a');
    $peer->queue('lock', 'a', INF);
    $released = now();
    $lock->release('a');
    same('a', $peer->result());
    $delay = $peer->ended - $released;
    same(false, $lock->tryLock('a'));
    $peer->release('a');

    return $delay;
});
done();
--EXPECT--
ok
