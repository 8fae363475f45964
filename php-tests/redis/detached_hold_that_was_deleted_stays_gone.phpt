--TEST--
A detached hold whose key is deleted on purpose, as version 0.1.0 releases it, is not taken for evicted
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$redis = use_redis(['maxmemory 100mb', 'maxmemory-policy volatile-lru']);
$lock = new_lock();
foreach (['lock', 'lockShared'] as $method) {
    $lock->{$method}('a');
    $lock->detach('a', 600);
    held('a');
    $redis->command('DEL', key_of('a'));
    free('a');
}
done();
--EXPECT--
ok
