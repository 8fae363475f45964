--TEST--
remaining() is the lease left, INF without one, and null when not held
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock(ttl: 30);
same(null, $lock->remaining('a'));
$lock->lock('a');
Backend::has('expiry') ? between(25, 30, $lock->remaining('a')) : same(INF, $lock->remaining('a'));
$lock->release('a');
same(null, $lock->remaining('a'));

Backend::needs('leases');
ini_set('slock.ttl', '20');
$leased = new_lock(renew: false);
$leased->lock('a');
$before = $leased->remaining('a');
between(15, 20, $before);
usleep(100_000);
between(10, $before - 0.08, $leased->remaining('a'));
done();
--EXPECT--
ok
