--TEST--
A holder keeps its lock, and can extend and release it, however often Redis forgets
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
$lock = new_lock(ttl: 30);
$lock->lockAll(range(0, 50), PATIENCE);
$flusher = new Child('
    $client = new SLock\Testing\RedisClient((int) $argv[1]);
    say($client->command("FLUSHDB"));
    while (true) {
        usleep(mt_rand(0, 1) * mt_rand(0, 2000));
        $client->command("FLUSHDB");
    }
', [$redis->port]);
$flusher->expect('OK');
foreach (range(1, 50) as $name) {
    same(true, $lock->release($name));
}
throughout(1, static fn() => $lock->extend(0));
$flusher->kill();
held(0);
same(true, $lock->release(0));
free(0, 1, 50);
done();
--EXPECT--
ok
