--TEST--
Neither a forced nor a released hold comes back through renewal
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::needs('leases');
$holder = new Peer(['ttl' => Backend::renewedLease()]);
$holder->lockAll(['forced', 'released']);
$holder->release('released');
$lock = new_lock();
same(true, $lock->forceRelease('forced'));
usleep((int) (0.8e6 * Backend::renewedLease()));
same([], $lock->locks());
same(false, $holder->holds('forced'));
done();
--EXPECT--
ok
