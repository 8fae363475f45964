--TEST--
slock run --max-time stops the command, politely and then by force, before the lock is free
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

// The cases run side by side, so that each command can have ample time to get ready.
$lock = new \SLock();
$lock->lock('late');
$late = slock('run', '--max-time=2', '--timeout=inf', 'late', '--', 'sh', '-c', 'sleep 0.2; exit 3');
await_waiter('late');
$polite = slock('run', '--max-time=2s', '--grace=20', 'polite', '--', 'sh', '-c', 'trap "echo tidying; read -r _; exit 0" TERM; read -r _');
$stubborn = slock('run', '--max-time=2000ms', '--grace=200ms', '--timeout=1min', 'stubborn', '--', 'sh', '-c', FAMILY);
$leaving = slock('run', '--max-time=2', '--dsn=flock://' . Scratch::dir(), 'job', '--', 'sh', '-c', 'sleep 60 & echo $!');

$family = family($stubborn);
$lock->lock('stubborn', 10);
same([], alive($family));
ends_with(124, $stubborn);

$polite->expect('tidying');
same(false, $lock->tryLock('polite'));
contains('--max-time', ends_with(124, $polite));
same(true, $lock->release($lock->lock('polite', 0)));

// The wait for the lock, which is longer than the limit by now, doesn't count.
$lock->release('late');
same('', ends_with(3, $late));

// Work that is left in the background does.
$background = (int) $leaving->read();
ends_with(124, $leaving);
same([], alive([$background]));
done();
--EXPECT--
ok
