--TEST--
SLock and Symfony's RedisStore exclude each other, and their readers share
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
Skip::unlessExtension('redis');
Skip::unlessLibrary('Symfony/Component/Lock/autoload.php');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

require 'Symfony/Component/Lock/autoload.php';

$server = use_redis();
$redis = new \Redis();
$redis->connect('127.0.0.1', $server->port);
$theirs = (new \Symfony\Component\Lock\LockFactory(new \Symfony\Component\Lock\Store\RedisStore($redis)))->createLock('job', 60, false);
$lock = new_lock(prefix: '', ttl: 0.6);
$waiter = new Peer(['prefix' => '']);
// Symfony reports a string at its key as a failure to acquire, not as a conflict.
$shutOut = static function (callable $acquire): void {
    try {
        same(false, $acquire());
    } catch (\Symfony\Component\Lock\Exception\LockAcquiringException $thrown) {
        contains('WRONGTYPE', $thrown->getPrevious()->getMessage());
    }
};

$lock->lock('job');
$shutOut($theirs->acquire(...));
$shutOut($theirs->acquireRead(...));
same(true, $lock->release('job'));

same(true, $theirs->acquire());
same([false, false, false, []], [$lock->tryLock('job'), $lock->tryLockShared('job'), $lock->forceRelease('job'), $lock->locks()]);
$waiter->begin('lock', 'job');
until('the waiter is in the queue', static fn(): bool => $lock->inspect('job')['waiters'] !== []);
same(true, $theirs->isAcquired());
$theirs->release();
same(['job', true], [$waiter->result(), $waiter->release('job')]);

$lock->lockShared('job');
same([false, true], [$theirs->acquire(), $theirs->acquireRead()]);
throughout(0.8, static fn() => same(true, $lock->holds('job')));
same([true, false, true], [$lock->release('job'), $lock->tryLock('job'), $theirs->isAcquired()]);
between(30_000, 61_000, $redis->pttl('job'), 'the expiry of their hold');
$theirs->release();
same(true, $lock->tryLock('job'));
done();
--EXPECT--
ok
