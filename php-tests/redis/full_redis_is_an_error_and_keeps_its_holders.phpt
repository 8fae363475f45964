--TEST--
A full Redis refuses new holds with an error, and still renews and releases the old
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$redis = use_redis(['maxmemory-policy noeviction']);
$lock = new_lock(ttl: 0.6);
$lock->lock('a');
$redis->command('CONFIG', 'SET', 'maxmemory', 1);
refused($lock, 'maxmemory');
throughout(1, static fn() => check(value_of($redis, 'a') !== null, 'the hold stands'));
same('', error_log_of(static fn() => same(true, $lock->release('a'))));
same(null, value_of($redis, 'a'));
done();
--EXPECT--
ok
