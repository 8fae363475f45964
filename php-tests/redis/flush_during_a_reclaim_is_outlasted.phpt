--TEST--
A holder keeps its lock if Redis forgets again while the holder is taking it back
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$redis = use_redis(grace: 2);
$client = new RedisClient($redis->port);
$flushes = static function () use ($client): void {
    $end = now() + 1;
    while (now() < $end) {
        $client->command('FLUSHDB');
    }
};
check(outlasts($flushes, 1), 'the hold outlasts the flushes');
done();
--EXPECT--
ok
