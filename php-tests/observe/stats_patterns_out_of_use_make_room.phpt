--TEST--
After a flood of one-off patterns a new one gets a row, a busy one keeps its own, and no count is lost
--FILE--
<?php

namespace SLock\Testing;

use SLock;

require __DIR__ . '/../support/autoload.php';

Backend::freshTable();
$lock = new_lock();
$lock->lockAll(array_map(fn($id) => "order:{$id}", range(1, 100)));
for ($count = 0; $count < 3000; $count++) {
    $lock->release($lock->lock(strtr((string) $count, '0123456789', 'ghijklmnop') . ':1'));
}
usleep(1_100_000);
$lock->lock('payment:1');
$acquired = array_map(fn($counts) => $counts['acquired'], SLock::stats()['shm']);
same([1, 100, 3101], [$acquired['payment:*'] ?? null, $acquired['order:*'], array_sum($acquired)]);
done();
--EXPECT--
ok
