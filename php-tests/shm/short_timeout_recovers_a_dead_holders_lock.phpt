--TEST--
A timeout too short to sleep still finds that the holder is dead
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

// A process that is new to the table would clear the dead holder away as it moves in.
$lock = new \SLock();
$lock->lock('attached');
$holder = new Child('$lock = new SLock(); say($lock->lock("orphan")); hear();');
$holder->expect('orphan');
$holder->kill();
$holder->wait();
same('orphan', $lock->lock('orphan', 0.0001));
done();
--EXPECT--
ok
