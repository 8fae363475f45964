--TEST--
lockAll() waits one timeout in all, not one for each name
--FILE--
<?php

namespace SLock\Testing;

use SLock\TimeoutException;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock();
$peer = new Peer();
$lock->lockAll(['a', 'b', 'c']);
$watch = new Stopwatch();
$peer->begin('lockAll', ['a', 'b', 'c'], 1.0);
foreach (['a', 'c'] as $name) {
    usleep(350_000);
    $lock->release($name);
}
throws(TimeoutException::class, $peer->result(...));
$watch->lasted(1.0, 1.3, $peer->ended - $peer->began);
free('a', 'c');
done();
--EXPECT--
ok
