--TEST--
Reclaimed holds and failed renewals are counted while the holder hangs, and so are errors
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

use SLock;

require __DIR__ . '/../support/autoload.php';

Backend::freshTable();
$redis = new RedisServer();
Backend::choose('redis', $redis->dsn('timeout=0.5', grace: 2.0));
$counts = fn() => SLock::stats()['redis']['job:*'];
$holder = new Peer(['ttl' => 30.0]);
$holder->lock('job:1', 20);
same([0, 0], [$counts()['reclaimed'], $counts()['failed_renewals']]);
$redis->restart();
until('the hold is reclaimed', fn() => $counts()['reclaimed'] > 0);
same(1, $counts()['reclaimed']);

$before = $counts();
$redis->freeze();
until('a renewal fails', fn() => $counts()['failed_renewals'] > $before['failed_renewals']);
$redis->stop();
$lock = new_lock();
throws(SLock\BackendException::class, fn() => $lock->tryLock('job:2'));
throws(SLock\BackendException::class, fn() => $holder->extend('job:1'));
same($before['backend_errors'] + 2, $counts()['backend_errors']);
done();
--EXPECT--
ok
