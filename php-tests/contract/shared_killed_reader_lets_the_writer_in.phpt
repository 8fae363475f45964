--TEST--
A killed reader does not keep a writer out
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::needs('shared');
$writer = new Peer();
$victim = new Peer(['ttl' => Backend::renewedLease()]);
$victim->lockShared('a');
$writer->queue('lock', 'a');
$victim->kill();
Backend::checkRecovery($writer->result(...));
done();
--EXPECT--
ok
