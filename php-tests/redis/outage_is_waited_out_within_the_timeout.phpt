--TEST--
While Redis is down tryLock() throws, and lock() gets in once it is back
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$redis = use_redis();
$redis->stop();
refused(new_lock(), $redis->address());
$waiter = (new Peer())->begin('lock', 'a', 20);
same(false, $waiter->speaks(0.3), 'lock() gave up');
$redis->start();
same('a', $waiter->result());
held('a');
done();
--EXPECT--
ok
