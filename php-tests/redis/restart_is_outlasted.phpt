--TEST--
A holder takes its lock back from a server that restarts empty, or from an old snapshot
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$redis = use_redis(grace: 1.5);
check(outlasts($redis->restart(...), 2.5), 'the hold outlasts an empty restart');
$redis->command('SAVE');
check(outlasts($redis->restart(...), 2.5), 'the hold outlasts a restart from a snapshot without it');
// A holder that was cut off for longer than its lease is told, and still keeps the waiter out.
same(false, outlasts(static function () use ($redis): void {
    $redis->stop();
    usleep(1_200_000);
    $redis->start();
}, 2.5, ttl: 0.8));
done();
--EXPECT--
ok
