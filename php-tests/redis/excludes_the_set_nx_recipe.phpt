--TEST--
SLock and the SET NX PX recipe on phpredis exclude each other, and a slow poll notices its end
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
Skip::unlessExtension('redis');
--FILE--
<?php

namespace SLock\Testing;

use SLock\TimeoutException;

require __DIR__ . '/support/autoload.php';

$server = use_redis();
$redis = new \Redis();
$redis->connect('127.0.0.1', $server->port);
$take = static fn(int $milliseconds): bool => $redis->set('job', 'token', ['nx', 'px' => $milliseconds]);
$lock = new_lock(prefix: '');
$waiter = new Peer(['prefix' => '']);

$lock->lock('job');
same(false, $take(60_000));
$lock->release('job');
$lock->lockShared('job');
same(false, $take(60_000));
$lock->release('job');

same(true, $take(60_000));
same([false, false, false, []], [$lock->tryLock('job'), $lock->tryLockShared('job'), $lock->forceRelease('job'), $lock->locks()]);
same(null, throws(TimeoutException::class, static fn() => $lock->lock('job', 0.05))->holder['pid'] ?? null);
$waiter->begin('lock', 'job');
until('the waiter is in the queue', static fn(): bool => $lock->inspect('job')['waiters'] !== []);
same(['token', 1], [$redis->get('job'), $redis->del('job')]);
same('job', takes(0, 0.6, $waiter->result(...)));
$waiter->release('job');

same(true, $take(300));
takes(0.2, 0.9, static fn() => $lock->lock('job'));
$lock->release('job');

$redis->set('job', 'no expiry');
same(INF, $lock->inspect('job')['holders'][0]['remaining']);
done();
--EXPECT--
ok
