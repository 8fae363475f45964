--TEST--
Readers behind a writer that times out get in
--CONFLICTS--
# There a waiter that gets no CPU for 20 ms looks stopped, and is passed over.
shm
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unless(Backend::has('fairness'), Backend::name() . ' promises no order');
--FILE--
<?php

namespace SLock\Testing;

use SLock\TimeoutException;

require __DIR__ . '/../support/autoload.php';

[$first, $writer, $late] = [new Peer(), new Peer(), new Peer()];
$first->lockShared('a');
$watch = new Stopwatch();
$writer->queue('lock', 'a', LEASE);
$late->begin('lockShared', 'a', 20);
throws(TimeoutException::class, $writer->result(...));
same('a', $late->result());
$watch->lasted(LEASE - 0.3, LEASE + 0.4, $late->ended - $writer->began);
done();
--EXPECT--
ok
