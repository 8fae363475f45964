--TEST--
After a flush all kinds of hold are back, and a newcomer waits a second at most
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$redis = use_redis(grace: null);
$lock = new_lock(ttl: 2);
$lock->lock('warm');
$lock->release('warm');
foreach (['FLUSHDB', 'FLUSHALL'] as $flush) {
    check(outlasts(static fn() => $redis->command($flush), 1.5), "the hold outlasts {$flush}");
}
[$reader, $fixed, $newcomer] = [new Peer(), new Peer(['ttl' => 20, 'renew' => false]), new Peer()];
$reader->lockShared('read');
foreach ([$lock, $reader] as $holder) {
    $holder->lockShared('pool', limit: 2);
}
$fixed->lock('fixed');
$lock->lockAll(range(1, 2000));
$redis->command('FLUSHDB');
same(true, takes(0, 1, static fn(): bool => $newcomer->tryLock('free')));
same([false, false, true], [$newcomer->tryLockShared('pool', 2), $newcomer->tryLock('read'), $newcomer->tryLockShared('read')]);
held('fixed', 1, 1000, 2000);
between(10, 19.6, $fixed->remaining('fixed'), 'the rest of the fixed lease');
same('', error_log_of($lock->clean(...)));
// This release comes before its holder can have noticed.
$lock->lock('brief');
$redis->command('FLUSHDB');
same(true, $lock->release('brief'));
free('brief');
done();
--EXPECT--
ok
