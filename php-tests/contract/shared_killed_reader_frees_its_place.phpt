--TEST--
A killed reader's place in a semaphore is free as soon as any dead holder's
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::needs('limit');
$lock = new_lock();
$survivor = new Peer();
$survivor->lockShared('a', limit: 2);
$victim = new Peer(['ttl' => Backend::renewedLease()]);
$victim->lockShared('a', limit: 2);
$victim->kill();
Backend::checkRecovery(fn() => $lock->lockShared('a', limit: 2));
same(true, $survivor->holds('a'));
done();
--EXPECT--
ok
