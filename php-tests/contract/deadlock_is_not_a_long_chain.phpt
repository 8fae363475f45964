--TEST--
A long chain of waiters, or a wait that has ended, raises no alarm
--FILE--
<?php

namespace SLock\Testing;

use SLock\TimeoutException;

require __DIR__ . '/../support/autoload.php';

$peers = array_map(fn() => new Peer(['timeout' => 20]), range(0, 3));
foreach ($peers as $index => $peer) {
    $peer->lock($index);
}
throws(TimeoutException::class, fn() => $peers[0]->lock(3, 0.15));
foreach ([1, 2, 3] as $index) {
    $peers[$index]->queue('lock', $index - 1);
}
same(false, $peers[3]->speaks(0.4));
foreach ([1, 2, 3] as $index) {
    $peers[$index - 1]->clean();
    same($index - 1, $peers[$index]->result());
}
done();
--EXPECT--
ok
