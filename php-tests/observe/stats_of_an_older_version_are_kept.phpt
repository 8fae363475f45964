--TEST--
An older version's shorter file is extended, and keeps its counts
--FILE--
<?php

namespace SLock\Testing;

use SLock;

require __DIR__ . '/../support/autoload.php';

$file = Backend::freshTable() . '+stats';
(new Child('$lock = new_lock(); $lock->release($lock->lock("job:1"));'))->finish();
// Version 0.2.0 makes a file of this length, and accepts a longer one.
ftruncate(fopen($file, 'r+'), 532_544);
$inode = fileinode($file);
$lock = new_lock();
$lock->lock('job:2');
clearstatcache();
same([2, [1, 0], $inode], [SLock::stats()['shm']['job:*']['acquired'], Gauges::of('job:*'), fileinode($file)]);
done();
--EXPECT--
ok
