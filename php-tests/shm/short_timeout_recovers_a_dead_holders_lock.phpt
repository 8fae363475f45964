--TEST--
A timeout too short to sleep still finds that the holder is dead
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$holder = new Child('$lock = new SLock(); say($lock->lock("orphan")); hear();');
$holder->expect('orphan');
$holder->kill();
$holder->wait();
same('orphan', (new \SLock())->lock('orphan', 0.0001));
done();
--EXPECT--
ok
