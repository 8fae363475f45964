--TEST--
Running out of descriptors is a BackendException, and earlier holds stand
--FILE--
<?php

namespace SLock\Testing;

use SLock\BackendException;

require __DIR__ . '/../support/autoload.php';

Backend::choose('flock', 'flock://' . Scratch::dir());
$peer = new Peer(wrapper: ['prlimit', '--nofile=64']);
$peer->lock('first');
throws(BackendException::class, fn() => $peer->lockAll(range(1, 100), 0), 'open files');
held('first');
free(1);
done();
--EXPECT--
ok
