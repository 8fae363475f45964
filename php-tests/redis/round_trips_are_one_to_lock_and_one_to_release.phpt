--TEST--
Locking and releasing take one round trip each, and only a caller of fence() pays for it
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$redis = new RedisServer();
$proxy = new Proxy($redis);
$lock = new_lock(dsn: $proxy->dsn(), ttl: 600);
$trips = static function (callable $call) use ($proxy): int {
    $proxy->requests();
    $call();
    // A destructor doesn't wait for its release to arrive.
    usleep(20_000);

    return count($proxy->requests());
};
$lock->lock('a');
$lock->release('a');
same([], $redis->command('KEYS', key_of('*')), 'keys after a hold without a fence');
works($lock);
$lock->lockShared('a');
$lock->release('a');

same(1, $trips(static fn() => $lock->lock('a')), 'lock');
same(1, $trips(static fn() => $lock->fence('a')), 'fence');
same(1, $trips(static fn() => $lock->release('a')), 'release');
same(2, $trips(static fn() => $lock->tryLock('b') && $lock->release('b')), 'tryLock and release');
same(2, $trips(static fn() => $lock->lockShared('c') && $lock->release('c')), 'lockShared and release');
same(2, $trips(static fn() => briefly(new_lock(dsn: $proxy->dsn()))->lock('d')), 'a new object, lock and destructor');
same(0, $trips(static fn() => $lock->release('never held')), 'release of a name not held');
done();
--EXPECT--
ok
