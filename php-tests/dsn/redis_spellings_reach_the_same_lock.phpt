--TEST--
The Redis DSNs of Symfony, Laravel, Predis and phpredis reach the same lock as ours
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$redis = new RedisServer(['user ann on >other ~* &* +@all'], 'p@ss');
$at = $redis->address();
same_lock($redis->dsn(database: 3), [
    "redis://p%40ss@{$at}/3?grace=0&lazy=1&timeout=1500ms",
    "\"valkey://default:p%40ss@{$at}?dbindex=3&grace=0\"",
    "redis:p%40ss@?host[{$at}]&dbindex=3&grace=0",
    "redis://p%40ss@{$redis->socket}/3?grace=0",
    "tcp://{$at}?database=3&username=ann&password=other&read_write_timeout=0&grace=0",
    "tcp://{$at}?auth[]=ann&auth[]=other&database=3&weight=1&grace=0",
    "unix:{$redis->socket}?database=3&auth=p@ss&persistent=1&grace=0",
]);

$sentinel = new RedisSentinel(replicas: 0, sentinels: 1, password: 'master', sentinelPassword: 'watcher');
$at = $sentinel->sentinels[0]->address();
same_lock($sentinel->dsn(), ["redis:master@?host[{$at}]&redis_sentinel=" . RedisSentinel::MASTER . '&auth=watcher&grace=0']);

$cluster = new RedisCluster(2);
[$one, $two] = [$cluster->nodes[0]->address(), $cluster->nodes[1]->address()];
same_lock($cluster->dsn(), ["redis:?host[{$one}]&host[{$two}]&redis_cluster=1&grace=0", "seed[]={$one}&seed[]={$two}&failover=error&grace=0"]);
done();
--EXPECT--
ok
