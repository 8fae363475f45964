--TEST--
When two processes close A-B / B-A at the same moment, one throws and the other goes on
--FILE--
<?php

namespace SLock\Testing;

use SLock\DeadlockException;
use SLock\TimeoutException;

require __DIR__ . '/../support/autoload.php';

$peers = [new Peer(), new Peer()];
$detected = Backend::has('cycles');
foreach (range(1, $detected ? 5 : 1) as $round) {
    $peers[0]->lock('a');
    $peers[1]->lock('b');
    $peers[0]->begin('lock', 'b', $detected ? 20 : 1 + LEASE);
    $peers[1]->begin('lock', 'a', 20);
    $loser = Peer::first($peers);
    $expected = $detected ? [DeadlockException::class] : [TimeoutException::class, DeadlockException::class];
    try {
        say('got in: ' . $peers[$loser]->result());
    } catch (\SLock\Exception $thrown) {
        check(in_array($thrown::class, $expected, true), "round {$round} may end in {$thrown}");
    }
    same(false, $peers[1 - $loser]->speaks(0.15));
    $peers[$loser]->clean();
    same(['b', 'a'][1 - $loser], $peers[1 - $loser]->result());
    $peers[1 - $loser]->clean();
}
done();
--EXPECT--
ok
