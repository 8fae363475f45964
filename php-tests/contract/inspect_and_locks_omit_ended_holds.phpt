--TEST--
An expired or dead holder's lock is not shown
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::needs('leases');
$lock = new_lock();
$expired = new Peer(['ttl' => 0.5, 'renew' => false]);
$killed = new Peer(['ttl' => 0.5]);
$expired->lock('expired');
$killed->lock('killed');
$killed->kill();
takes(0, 3, fn() => until('both are gone', fn() => $lock->locks() === []));
same([null, null], [$lock->inspect('expired'), $lock->inspect('killed')]);
done();
--EXPECT--
ok
