--TEST--
A wait of a few milliseconds takes about that long
--FILE--
<?php

namespace SLock\Testing;

use SLock\TimeoutException;

require __DIR__ . '/../support/autoload.php';

Backend::choose('flock', 'flock://' . Scratch::dir());
$peer = new Peer();
$peer->lock('a');
$lock = new_lock();
usually_within(0.03, 5, function () use ($lock) {
    $start = now();
    takes(0.015, 1, fn() => throws(TimeoutException::class, fn() => $lock->lock('a', 0.015)));

    return now() - $start;
});
done();
--EXPECT--
ok
