--TEST--
A killed or timed-out waiter does not stall those behind it
--FILE--
<?php

namespace SLock\Testing;

use SLock\TimeoutException;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock();
$lock->lock('a');
[$killed, $impatient, $last] = [new Peer(), new Peer(), new Peer()];
$killed->queue('lock', 'a', INF);
$impatient->begin('lock', 'a', 0.2);
$last->queue('lock', 'a', 20);
throws(TimeoutException::class, $impatient->result(...));
Backend::killWaiter('a', $killed);
$watch = new Stopwatch();
$lock->release('a');
same('a', $last->result());
$watch->lasted(0, Backend::has('expiry') ? 1.0 : 0.3);
done();
--EXPECT--
ok
