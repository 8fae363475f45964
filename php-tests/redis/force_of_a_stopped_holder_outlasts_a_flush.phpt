--TEST--
A holder that was stopped while it was forced doesn't take its lock back after a flush
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/recovery.php';

$redis = use_settled_redis();
[$holder, $operator] = [connected_peer(['ttl' => 20]), connected_peer()];
$holder->lock('job');
$holder->freeze();
same(true, $operator->forceRelease('job'));
$redis->command('FLUSHALL');
$holder->thaw();
same(true, $operator->tryLock('job'));
lost($holder, 'job');
same(true, $operator->release('job'));
done();
--EXPECT--
ok
