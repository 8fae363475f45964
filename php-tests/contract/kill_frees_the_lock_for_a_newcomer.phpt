--TEST--
tryLock() takes a killed holder's lock though nobody was waiting
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock();
$victim = new Peer(['ttl' => Backend::renewedLease()]);
$victim->lock('a');
$victim->kill();
Backend::checkRecovery(fn() => until('it is free', fn() => $lock->tryLock('a')));
done();
--EXPECT--
ok
