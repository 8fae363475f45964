--TEST--
An exclusive hold is a marked string with an expiry at prefix . name, and no two are alike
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
$lock = new_lock(ttl: 30);
$values = [];
for ($round = 0; $round < 20; $round++) {
    $lock->lock('a');
    same('string', $redis->command('TYPE', key_of('a')));
    between(20_000, 30_000, $redis->command('PTTL', key_of('a')), 'the expiry');
    $values[] = value_of($redis, 'a');
    $lock->release('a');
    same(null, value_of($redis, 'a'));
}
same($values, array_unique(preg_grep('/^slock1:/', $values)));
done();
--EXPECT--
ok
