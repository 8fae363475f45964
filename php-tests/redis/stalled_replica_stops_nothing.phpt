--TEST--
Behind Sentinels and in a cluster, a frozen replica neither stops locking nor costs a hold
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$set = new RedisSentinel(downAfter: PATIENCE);
$cluster = new RedisCluster(3, 1);
$replicas = array_merge(...array_map($cluster->replicasOf(...), $cluster->masters()));
foreach (['sentinel' => [$set, [$set->nodes[1]]], 'cluster' => [$cluster, $replicas]] as $kind => [$servers, $frozen]) {
    Backend::choose($kind, $servers->dsn(grace: 1));
    $lock = new_lock(ttl: 1);
    $lock->lockAll(['held', 'works'], PATIENCE);
    $lock->release('works');
    array_map(static fn(RedisServer $replica) => $replica->freeze(), $frozen);
    throughout(2, static fn() => takes(0, 1, static fn() => works($lock)));
    same(true, $lock->release('held'), $kind);
}
done();
--EXPECT--
ok
