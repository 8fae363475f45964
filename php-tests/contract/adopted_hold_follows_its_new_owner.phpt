--TEST--
An adopted hold takes the adopter's lease and ends with the adopter
--FILE--
<?php

namespace SLock\Testing;

use SLock\TimeoutException;

require __DIR__ . '/../support/autoload.php';

Backend::needs('leases');
$lock = new_lock();
$renewing = new Peer(['ttl' => Backend::renewedLease()]);
$leased = new Peer(['ttl' => 20, 'renew' => false]);
$lock->lockAll(['renewed', 'leased']);
same(true, $leased->adopt('leased', $lock->detach('leased', 300)));
between(15, 20, $leased->remaining('leased'));
same(true, $renewing->adopt('renewed', $lock->detach('renewed', LEASE)));
throws(TimeoutException::class, fn() => $lock->lock('renewed', LEASE + 0.3));

$leased->finish();
freed('leased');
$renewing->kill();
Backend::checkRecovery(fn() => $lock->lock('renewed'));
done();
--EXPECT--
ok
