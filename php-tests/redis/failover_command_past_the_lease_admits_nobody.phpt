--TEST--
A FAILOVER that waits for its replica for longer than the lease lets in nobody
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/recovery.php';

$redis = new RedisServer();
$replica = new RedisServer(["replicaof 127.0.0.1 {$redis->port}"]);
$replica->awaitReplicaOf($redis);
use_settled($redis->dsn(grace: null));
$replica->freeze();
outlasts_rivals(static fn() => $redis->command('FAILOVER', 'TIMEOUT', 2600), 2.6, ttl: 2);
done();
--EXPECT--
ok
