--TEST--
When Redis stalls during clean(), every hold is logged, and freed soon after it answers
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$redis = use_redis(options: '?timeout=0.2');
$lock = new_lock(ttl: 600);
$names = ['a', 'b', 'c'];
$lock->lockAll($names);
$redis->freeze();
$log = error_log_of($lock->clean(...));
$redis->thaw();
foreach ($names as $name) {
    contains("\"{$name}\" could not be released", $log);
    until("{$name} is free", static fn(): bool => value_of($redis, $name) === null, 3);
}
done();
--EXPECT--
ok
