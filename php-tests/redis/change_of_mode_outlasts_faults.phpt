--TEST--
A change of mode that meets a lost reply, a flush or a moving slot leaves one known hold
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

use SLock\BackendException;

require __DIR__ . '/support/autoload.php';

$redis = use_redis(grace: 3.0);
$proxy = new Proxy($redis);
$lock = new_lock(dsn: $proxy->dsn('timeout=0.5', 3.0), ttl: 60, timeout: PATIENCE);
$state = static fn(): array => [$lock->holds('doc'), $lock->inspect('doc')['mode'], count($lock->inspect('doc')['holders'])];
$lock->lockShared('doc');
$lock->promote('doc');
$lock->demote('doc');
$change = '/\r\nmode\r\n/';

foreach ([Mishap::LoseReply, Mishap::LoseRequest] as $mishap) {
    foreach (['promote' => 'exclusive', 'demote' => 'shared'] as $method => $mode) {
        $proxy->inflict($mishap, $change);
        same([true, 1, [true, $mode, 1]], [$lock->{$method}('doc'), $proxy->mend(), $state()], "{$method}, {$mishap->value}");
    }
}

// A promotion that gets no answer is undone.
$proxy->inflict(Mishap::WithholdReply, $change, 100);
throws(BackendException::class, fn() => $lock->promote('doc', 0));
$proxy->mend();
until('it is undone', static fn(): bool => $lock->inspect('doc')['mode'] === 'shared');
same([true, 'shared', 1], $state());

// A reader that is slow to take its hold back is waited for.
$reader = quiet_peer(ttl: 60);
$reader->lockShared('doc');
$reader->freeze();
$redis->command('FLUSHALL');
$waker = new Child('usleep(300_000); posix_kill((int) $argv[1], SIGCONT);', [$reader->pid]);
same(false, $lock->promote('doc', 0));
same([true, true], [$reader->release('doc'), $lock->promote('doc', 0)]);
$redis->command('FLUSHALL');
held('doc');
same([true, 'exclusive', 1], $state());
$lock->release('doc');

$cluster = new RedisCluster();
$lock = new_lock(dsn: $cluster->dsn(), ttl: 60);
$lock->lock('doc');
$cluster->moveSlot($cluster->slotOf(key_of('doc')), static function () use ($lock): void {
    try {
        $lock->demote('doc') && $lock->promote('doc');
    } catch (BackendException $refusal) {
        contains('slot', $refusal->getMessage());
    }
    same(true, $lock->holds('doc'));
});
same([true, true], [$lock->demote('doc'), $lock->release('doc')]);
done();
--EXPECT--
ok
