--TEST--
A waiter that is handed the lock before it repeats its first poll is not later taken for dead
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
$proxy = new Proxy($redis);
$lock = new_lock();
$waiter = new Peer(['dsn' => $proxy->dsn('timeout=10')]);
$lock->lock('a');
// These are a poll's flags.
$proxy->inflict(Mishap::SwallowReply, '/\r\n-qbp(e\d+)?\r\n/');
$waiter->queue('lock', 'a', PATIENCE);
$lock->release('a');
check(value_of($redis, 'a') !== null, 'the lock was handed over');
drop_clients($redis);
same(['a', 1], [$waiter->result(), $proxy->mend()]);
throughout(0.5, static fn() => held('a'));
same(true, $waiter->release('a'));
done();
--EXPECT--
ok
