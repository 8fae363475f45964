--TEST--
A master that became a replica is an error, also for a held name, until it is master again
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$redis = use_redis();
$master = new RedisServer();
$lock = new_lock();
works($lock);
$there = new_lock(dsn: $master->dsn());
$there->lock('refused');
$redis->command('REPLICAOF', '127.0.0.1', $master->port);
$redis->awaitReplicaOf($master);
refused($lock, 'replica');
$there->release('refused');
until('the release is replicated', static fn(): bool => value_of($redis, 'refused') === null);
refused($lock, 'replica');
$redis->command('REPLICAOF', 'NO', 'ONE');
works($lock);
done();
--EXPECT--
ok
