--TEST--
Renewal neither recreates a hold that is gone nor extends the key of the next holder
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$redis = use_redis();
$lock = new_lock(ttl: 0.6);
$lock->lockAll(['deleted', 'replaced', 'retyped', 'kept']);
erase($redis, 'deleted');
$redis->command('SET', key_of('replaced'), 'theirs');
$redis->command('EVAL', 'redis.call("DEL", KEYS[1]) redis.call("HSET", KEYS[1], "field", "value")', 1, key_of('retyped'));
throughout(1, static function () use ($redis): void {
    same([-2, -1, -1], array_map(static fn(string $name): int => $redis->command('PTTL', key_of($name)), ['deleted', 'replaced', 'retyped']));
});
lost($lock, 'deleted');
lost($lock, 'replaced');
lost($lock, 'retyped');
same('theirs', value_of($redis, 'replaced'));
same(true, $lock->release('kept'));
done();
--EXPECT--
ok
