--TEST--
A cycle of any length throws in exactly one member, soon, and the others go on
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unless(Backend::has('cycles'), Backend::name() . ' does not promise to detect cycles');
--FILE--
<?php

namespace SLock\Testing;

use SLock\DeadlockException;

require __DIR__ . '/../support/autoload.php';

$all = array_map(fn() => new Peer(['timeout' => 20]), range(0, 6));
foreach ([2, 3, 7] as $length) {
    $peers = array_slice($all, 0, $length);
    $closer = $peers[$length - 1];
    foreach ($peers as $index => $peer) {
        $peer->lock("n{$index}");
    }
    foreach (array_slice($peers, 0, -1) as $index => $peer) {
        $peer->queue('lock', 'n' . ($index + 1));
    }
    $deadlock = takes(0, Backend::name() === 'shm' ? 0.05 : 0.25, fn() => throws(DeadlockException::class, fn() => $closer->lock('n0')));
    same('Detected deadlock.', $deadlock->getMessage());
    same('n0', $deadlock->mutex);
    same(array_map(fn($index) => "n{$index}", array_keys($peers)), $deadlock->cycle);
    $closer->clean();
    for ($index = $length - 2; $index >= 0; $index--) {
        same('n' . ($index + 1), $peers[$index]->result());
        $peers[$index]->clean();
    }
}
done();
--EXPECT--
ok
