--TEST--
A waiter has a killed holder's lock within 50 ms locally, and a lease on Redis
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$waiter = new Peer();
$victim = new Peer(['ttl' => Backend::renewedLease()]);
$victim->lock('a');
$waiter->queue('lock', 'a');
$victim->kill();
Backend::checkRecovery($waiter->result(...));
done();
--EXPECT--
ok
