--TEST--
A holder that is stopped across a flush, for less than its lease, keeps its lock
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$redis = use_redis(grace: 4);
$holder = new Peer();
$holder->lock('a', PATIENCE);
$waiter = (new Peer())->queue('lock', 'a', PATIENCE);
$holder->freeze();
$redis->command('FLUSHDB');
same(false, $waiter->speaks(1.5), 'the waiter got in');
$holder->thaw();
same(false, $waiter->speaks(1), 'the waiter got in');
same([true, 'a'], [$holder->release('a'), $waiter->result()]);
$waiter->release('a');
done();
--EXPECT--
ok
