--TEST--
A killed waiter is passed over though another client has subscribed to every channel
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/recovery.php';

$redis = use_redis();
$monitor = new RedisClient($redis->port);
$monitor->command('PSUBSCRIBE', '*');
$lock = new_lock();
$lock->lock('job');
$killed = (new Peer(['ttl' => 20]))->queue('lock', 'job', PATIENCE);
$next = (new Peer())->queue('lock', 'job', PATIENCE);
Backend::killWaiter('job', $killed);
$lock->release('job');
same('job', takes(0, 2, $next->result(...)));
done();
--EXPECT--
ok
