--TEST--
With Redis frozen every call ends by its deadline, and no late reply is taken for a later answer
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

$redis = use_redis(options: '?timeout=0.2');
$lock = new_lock(ttl: 600);
$other = new Peer();
$other->lock('theirs');
$lock->lockAll(['a', 'b', ...range(1, 50)]);
$waiter = (new Peer())->queue('lock', 'a', 1);
$redis->freeze();
$calls = [
    static fn() => $lock->tryLock('c'),
    static fn() => $lock->lock('d', 0.3),
    static fn() => $lock->tryLockShared('e'),
    static fn() => $lock->fence('a'),
    static fn() => $lock->extend('a'),
    static fn() => $lock->inspect('a'),
    $lock->locks(...),
    static fn() => $lock->forceRelease('f'),
    static fn() => briefly(new_lock(dsn: $redis->dsn('timeout=0.2', database: 1)))->tryLock('a'),
];
foreach ($calls as $call) {
    takes(0.2, 1.2, static fn() => throws(BackendException::class, $call, $redis->address()));
}
throws(BackendException::class, $waiter->result(...));
lasted(1, 2.2, $waiter->ended - $waiter->began);
contains($redis->address(), error_log_of(static fn() => same(true, takes(0.2, 1.2, static fn(): bool => $lock->release('b')))));
contains($redis->address(), error_log_of(static fn() => takes(0.2, 3, $lock->clean(...))));

$redis->thaw();
same(false, $lock->tryLock('theirs'));
works($lock);
done();
--EXPECT--
ok
