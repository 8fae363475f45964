--TEST--
slock run waits for a busy lock, gives up naming the holder, or skips
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$lock = new \SLock();
$lock->lock('job');
same('', takes(0.0, 3.0, fn() => ends_with(0, slock('run', '--skip', 'job', '--', 'echo', 'ran'))));
$refusal = takes(0.3, 3.0, fn() => ends_with(75, slock('run', '--timeout=0.3', 'job', '--', 'echo', 'ran')));
contains('held by pid ' . getmypid(), $refusal);
same("ran\n", ends_with(0, slock('run', '--prefix', 'other:', 'job', '--', 'echo', 'ran')));

$run = slock('run', '--timeout', 'inf', 'job', '--', 'echo', 'ran');
await_waiter('job');
$lock->release('job');
same("ran\n", ends_with(0, $run));
done();
--EXPECT--
ok
