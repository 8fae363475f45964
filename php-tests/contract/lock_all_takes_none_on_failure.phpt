--TEST--
A failed lockAll() keeps none of its names, and leaves earlier holds
--FILE--
<?php

namespace SLock\Testing;

use SLock\DeadlockException;
use SLock\TimeoutException;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock();
$peer = new Peer();
$lock->lock('earlier');
foreach (['a', 'b', 'c'] as $busy) {
    $peer->lock($busy);
    same($busy, throws(TimeoutException::class, fn() => $lock->lockAll(['a', 'b', 'c'], 0.02))->mutex);
    $peer->release($busy);
    free('a', 'b', 'c');
}
throws(DeadlockException::class, fn() => $lock->lockAll(['a', 'earlier', 'z']));
throws(\TypeError::class, fn() => $lock->lockAll(['a', ['z']]));
free('a', 'z');
held('earlier');
done();
--EXPECT--
ok
