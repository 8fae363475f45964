--TEST--
An adopted hold takes the adopter's lease and ends with the adopter
--FILE--
<?php

namespace SLock\Testing;

use SLock\TimeoutException;

require __DIR__ . '/../support/autoload.php';

Backend::needs('leases');
$lock = new_lock();
$renewing = new Peer(['ttl' => 0.5]);
$leased = new Peer(['ttl' => 20, 'renew' => false]);
$lock->lockAll(['renewed', 'leased']);
same(true, $leased->adopt('leased', $lock->detach('leased', 300)));
between(15, 20, $leased->remaining('leased'));
same(true, $renewing->adopt('renewed', $lock->detach('renewed', 0.5)));
throws(TimeoutException::class, fn() => $lock->lock('renewed', 0.8));

$leased->finish();
freed('leased');
$renewing->kill();
takes(0, 1, fn() => $lock->lock('renewed'));
done();
--EXPECT--
ok
