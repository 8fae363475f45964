--TEST--
slock.shm_size bounds a new table, and an existing one keeps its size
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$path = Backend::freshTable();
$creator = new Peer(ini: ['slock.shm_size' => '2M']);
$creator->lock('a');
$size = filesize($path);
between(1 << 20, 2 << 20, $size, 'size');
same(false, (new Peer(ini: ['slock.shm_size' => '32M']))->tryLock('a'));
clearstatcache();
same($size, filesize($path));
done();
--EXPECT--
ok
