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
// The first wait also pays for what is set up once.
throws(TimeoutException::class, fn() => $lock->lock('a', 0.015));
takes(0.015, 0.03, fn() => throws(TimeoutException::class, fn() => $lock->lock('a', 0.015)));
done();
--EXPECT--
ok
