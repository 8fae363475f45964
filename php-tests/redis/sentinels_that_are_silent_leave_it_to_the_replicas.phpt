--TEST--
Without the Sentinels, a master counts only while all its replicas follow it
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
$lock = new_lock(dsn: $set->dsn('timeout=0.5'), ttl: 600);
works($lock);
array_map(static fn(RedisServer $sentinel) => $sentinel->stop(), $set->sentinels);
works($lock);
$set->nodes[1]->command('REPLICAOF', 'NO', 'ONE');
refused($lock, 'replicas');
until('the grant is undone', static fn(): bool => copies([$set->nodes[0]], 'refused') === 0, 2);
done();
--EXPECT--
ok
