--TEST--
A full cache gives no held name away, under any policy
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

foreach (['volatile-lru', 'volatile-ttl', 'volatile-random', 'allkeys-lru', 'allkeys-random'] as $policy) {
    $redis = use_redis(['maxmemory 3mb', "maxmemory-policy {$policy}"], grace: 1);
    $lock = new_lock(ttl: 60);
    $lock->lockAll(range(1, 20), PATIENCE);
    $lock->lockShared('pool', limit: 1);
    $lock->lock('detached');
    $token = $lock->detach('detached', 600);
    fill_cache($redis);
    held(...range(1, 20));
    same(false, (new Peer())->tryLockShared('pool', 1), $policy);
    if (str_starts_with($policy, 'volatile')) {
        // Whether or not the cache has evicted it yet.
        $redis->command('DEL', key_of('detached'));
        held('detached');
        same([true, true], [$lock->adopt('detached', $token), $lock->release('detached')], $policy);
    }
    same('', error_log_of($lock->clean(...)), $policy);
    free(1, 'pool');
    same([], preg_grep('/^__slock__/', preg_grep('/detached/', $redis->command('HKEYS', STATE), PREG_GREP_INVERT), PREG_GREP_INVERT), 'records');
}
done();
--EXPECT--
ok
