--TEST--
A connection that Redis dropped is reopened: for a lock, a renewal, a wait and a release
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
$drop = static fn() => check(drop_clients($redis) > 0, 'a connection was dropped');
$lock = new_lock(ttl: 0.6);
$waiter = new Peer();
works($lock);
$drop();
same(true, $lock->tryLock('a'));
$waiter->queue('lock', 'a');
for ($round = 0; $round < 3; $round++) {
    $drop();
    throughout(0.4, static fn() => held('a'));
}
$drop();
same('', error_log_of(static fn() => same(true, $lock->release('a'))));
same('a', $waiter->result());
same(true, $waiter->release('a'));
done();
--EXPECT--
ok
