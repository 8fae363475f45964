--TEST--
A hold outlives the restart of a Redis that syncs every write
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$redis = use_redis(['appendonly yes', 'appendfsync always']);
$lock = new_lock(ttl: 600);
$lock->lock('a');
$redis->restart();
until('the data is loaded', static fn(): bool => info($redis, 'loading') === 0);
held('a');
same([true, true], [$lock->holds('a'), $lock->release('a')]);
free('a');
done();
--EXPECT--
ok
