--TEST--
A wait ends at its own timeout, and a script at its end, though a network step may take longer
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$redis = use_redis(options: '?timeout=20');
$lock = new_lock();
$lock->lock('a');
$waiter = (new Peer())->queue('lock', 'a', 1);
$script = new Child('$lock = new_lock(ttl: 1); say($lock->lock("b")); hear();');
$script->expect('b');
$redis->freeze();
check($waiter->speaks(4), 'the wait ended');
$script->finish(8);
$redis->thaw();
done();
--EXPECT--
ok
