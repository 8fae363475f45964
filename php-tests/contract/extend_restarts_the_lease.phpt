--TEST--
extend() restarts the lease, longer or shorter
--FILE--
<?php

namespace SLock\Testing;

use SLock\LostException;
use SLock\TimeoutException;

require __DIR__ . '/../support/autoload.php';

Backend::needs('leases');
$lock = new_lock(ttl: LEASE, renew: false);
$lock->lock('a');
$lock->extend('a', 30);
between(25, 30, $lock->remaining('a'));
$waiter = new Peer();
throws(TimeoutException::class, fn() => $waiter->lock('a', LEASE + 0.1));

$waiter->queue('lock', 'a');
$watch = new Stopwatch();
$lock->extend('a');
$waiter->result();
$watch->lasted(LEASE - 0.01, LEASE + 0.4);
throws(LostException::class, fn() => $lock->release('a'));
done();
--EXPECT--
ok
