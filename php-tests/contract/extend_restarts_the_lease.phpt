--TEST--
extend() restarts the lease, longer or shorter
--FILE--
<?php

namespace SLock\Testing;

use SLock\LostException;
use SLock\TimeoutException;

require __DIR__ . '/../support/autoload.php';

Backend::needs('leases');
$lock = new_lock(ttl: 0.6, renew: false);
$lock->lock('a');
$lock->extend('a', 30);
between(25, 30, $lock->remaining('a'));
$waiter = new Peer();
throws(TimeoutException::class, fn() => $waiter->lock('a', 0.7));

$waiter->queue('lock', 'a');
$shortened = now();
$lock->extend('a');
$waiter->result();
lasted(0.59, 1.0, $waiter->ended - $shortened);
throws(LostException::class, fn() => $lock->release('a'));
done();
--EXPECT--
ok
