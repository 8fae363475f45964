--TEST--
slock metrics prints the statistics of the table that --dsn names
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$dsn = 'shm://' . Scratch::table();
$user = new Child('$lock = new SLock(); $lock->lockAll(["order:1", "order:2"]); $lock->clean(); echo SLock::metrics();', ini: ['slock.dsn' => $dsn]);
$metrics = $user->finish();
contains('name="order:*"} 2', $metrics);
same($metrics, ends_with(0, slock('metrics', "--dsn={$dsn}")));
same(2, json_decode(ends_with(0, slock('metrics', '--json', "--dsn={$dsn}")), true)['shm']['order:*']['acquired']);
same("{}\n", ends_with(0, slock('metrics', '--json')));
done();
--EXPECT--
ok
