--TEST--
A process that was idle when the policy changed neither takes an evicted lock nor leaves a record behind
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$redis = use_redis([NO_CHANNELS], grace: 1);
$idle = [new Peer(), new Peer(), new Peer(), new Peer()];
[$writer, $reader, $forcer, $ender] = $idle;
array_map(static fn(Peer $peer) => $peer->release($peer->lock('earlier', PATIENCE)), $idle);
$redis->command('CONFIG', 'SET', 'maxmemory-policy', 'volatile-lru');
$lock = new_lock(ttl: 60);
$lock->lockAll(['forced', 'detached'], PATIENCE);
$token = $lock->detach('detached', 600);

// The holder is stopped, so that its renewals neither restore the keys nor meet the grants that are void.
$holder = new Peer(['ttl' => 60]);
$holder->lockAll(['written', 'read']);
$holder->freeze();
evict($redis, key_of('written'), key_of('read'));
same([false, false], [$writer->tryLock('written'), $reader->tryLockShared('read')]);
$holder->thaw();
same([true, true], [$holder->release('written'), $holder->release('read')]);

same([true, true], [$forcer->forceRelease('forced'), $ender->releaseDetached('detached', $token)]);
same([null, null], $redis->command('HMGET', STATE, key_of('forced'), key_of('detached')), 'the records');
lost($lock, 'forced');

// A hold that is released while a grant without a record has its key takes its own record along.
$lock->lock('displaced');
$redis->command('SET', key_of('displaced'), 'slock1:' . str_repeat('0', 48), 'PX', 60_000);
lost($lock, 'displaced');
$redis->command('DEL', key_of('displaced'));
free('displaced');
done();
--EXPECT--
ok
