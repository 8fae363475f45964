--TEST--
slock run --max-time stops the command, politely and then by force, before the lock is free
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$run = slock('run', '--max-time=1s', '--grace=20', 'job', '--', 'sh', '-c', 'trap "echo tidying; read -r _; exit 0" TERM; read -r _');
$run->expect('tidying');
$lock = new \SLock();
same(false, $lock->tryLock('job'));
contains('--max-time', ends_with(124, $run));
same(true, $lock->release($lock->lock('job', 0)));

$run = slock('run', '--max-time=1000ms', '--grace=200ms', '--timeout=1min', 'job', '--', 'sh', '-c', FAMILY);
$family = family($run);
$lock->lock('job', 10);
same([], alive($family));
ends_with(124, $run);

// The wait for the lock doesn't count.
$run = slock('run', '--max-time=1', '--timeout=inf', 'job', '--', 'sh', '-c', 'sleep 0.2; exit 3');
await_waiter('job');
usleep(1_100_000);
$lock->release('job');
same('', ends_with(3, $run));

// Work that is left in the background does.
$run = slock('run', '--max-time=0.3', '--dsn=flock://' . Scratch::dir(), 'job', '--', 'sh', '-c', 'sleep 60 & echo $!');
$background = (int) $run->read();
ends_with(124, $run);
same([], alive([$background]));
done();
--EXPECT--
ok
