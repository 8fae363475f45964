--TEST--
A callback may release, clean or drop the object that runs it
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock();
$peer = new Peer();
$lock->synchronized('a', function () use ($lock, $peer) {
    $lock->release('a');
    $peer->lock('a');
});
same(true, $peer->holds('a'));

$lock->synchronized('b', fn() => $lock->lock('kept'));
held('kept');
$lock->synchronized(['b', 'c'], $lock->clean(...));
free('b', 'c', 'kept');

$lock->synchronized('d', function () use (&$lock) {
    $lock = null;
    held('d');
});
free('d');
done();
--EXPECT--
ok
