--TEST--
A loss that is learnt only after a thread's last request is logged when the thread ends
--SKIPIF--
<?php
require __DIR__ . '/../support/autoload.php';
SLock\Testing\Skip::unlessThreads();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::needs('leases');
same(false, new_lock()->forceRelease('a'));
foreach ([true, false] as $tellPhp) {
    $log = Scratch::file('errors.log');
    $host = new ThreadHost(['error_log' => $log]);
    $thread = $host->thread();
    $peer = $thread->peer();
    $peer->lock('a');
    new_lock()->forceRelease('a');
    $peer->finish();
    $thread->end($tellPhp);
    $host->shutDown();
    contains('"a" was lost', file_get_contents($log));
}
done();
--EXPECT--
ok
