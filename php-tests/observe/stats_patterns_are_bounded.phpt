--TEST--
Names without a common pattern end up under (other), and none goes uncounted
--FILE--
<?php

namespace SLock\Testing;

use SLock;

require __DIR__ . '/../support/autoload.php';

Backend::freshTable();
$lock = new_lock();
for ($count = 0; $count < 3000; $count++) {
    $lock->release($lock->lock(strtr((string) $count, '0123456789', 'ghijklmnop')));
}
$stats = SLock::stats()['shm'];
between(100, 513, count($stats), 'patterns');
check($stats['(other)']['acquired'] >= 3000 - 512, 'the rest is under (other)');
same(3000, array_sum(array_column($stats, 'acquired')));
done();
--EXPECT--
ok
