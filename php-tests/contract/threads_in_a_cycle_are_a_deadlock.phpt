--TEST--
Two threads that wait for each other never both get in, and are told where cycles are detected
--SKIPIF--
<?php
require __DIR__ . '/../support/autoload.php';
SLock\Testing\Skip::unlessThreads();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$host = new ThreadHost();
$peers = [$host->thread()->peer(), $host->thread()->peer()];
$peers[0]->lock('a');
$peers[1]->lock('b');
$timeout = Backend::has('cycles') ? PATIENCE : 0.5;
$peers[0]->begin('lock', 'b', $timeout);
$peers[1]->begin('lock', 'a', $timeout);
$loser = Peer::first($peers);
try {
    $peers[$loser]->result();
    check(false, 'the first thread to answer has failed');
} catch (\SLock\DeadlockException | \SLock\TimeoutException $thrown) {
    if (Backend::has('cycles')) {
        same(\SLock\DeadlockException::class, $thrown::class);
        $peers[$loser]->clean();
        same(['a', 'b'][$loser], $peers[1 - $loser]->result());
    }
}
array_walk($peers, fn(Peer $peer) => $peer->finish());
$host->shutDown();
done();
--EXPECT--
ok
