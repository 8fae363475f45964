--TEST--
What a process has done is counted while it runs, and after it is killed
--FILE--
<?php

namespace SLock\Testing;

use SLock;

require __DIR__ . '/../support/autoload.php';

Backend::freshTable();
$peer = new Peer();
$peer->release($peer->lock('job:1'));
$peer->lock('job:2');
same(2, SLock::stats()['shm']['job:*']['acquired']);
$peer->kill();
same(2, SLock::stats()['shm']['job:*']['acquired']);
done();
--EXPECT--
ok
