--TEST--
Whatever happened to a name, all its keys expire within seconds
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

use SLock\TimeoutException;

require __DIR__ . '/support/autoload.php';

$redis = use_redis();
$lock = new_lock(ttl: 1);
works($lock);
hands_over($lock, new Peer());
$lock->lockAll(['timed out', 'abandoned', 'detached', 'forced']);
$victim = new Peer(['ttl' => 1]);
throws(TimeoutException::class, static fn() => $victim->lock('timed out', 0.1));
$victim->lock('killed');
$victim->fence('killed');
$victim->lockShared('killed reader');
$victim->queue('lock', 'abandoned', INF);
$victim->kill();
$lock->detach('detached', 1);
$lock->forceRelease('forced');
lost($lock, 'forced');
$lock->clean();

$keys = keys_of_locks($redis);
check(count($keys) > 3, 'there are side keys');
foreach ($keys as $key) {
    check(str_starts_with($key, Backend::prefix()) || str_starts_with($key, '__slock__'), "{$key} is under the prefix, or marked");
    $expiry = $redis->command('PTTL', $key);
    check($expiry !== -1 && $expiry <= 15_000, "{$key} expires soon, in {$expiry} ms");
}
done();
--EXPECT--
ok
