--TEST--
slock run that is killed while it waits leaves the queue and never starts the command
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$lock = new \SLock();
foreach ([[SIGTERM, false], [SIGKILL, false], [SIGKILL, true]] as [$signal, $releaseAtOnce]) {
    $lock->lock('job');
    $run = slock('run', '--timeout=inf', 'job', '--', 'echo', 'ran');
    await_waiter('job');
    $run->signal($signal);
    $run->wait();
    if (!$releaseAtOnce) {
        until('the queue is empty', fn() => $lock->inspect('job')['waiters'] === []);
    }
    $lock->release('job');
    same('', ends_with(128 + $signal, $run));
}
done();
--EXPECT--
ok
