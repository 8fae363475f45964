--TEST--
Clients that spell one node's address in two ways don't make each other wait
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/recovery.php';

// The node names no address of its own, so each client goes on using its spelling.
[$node] = (new RedisCluster(1))->nodes;
$node->command('CONFIG', 'SET', 'cluster-preferred-endpoint-type', 'unknown-endpoint');
$peers = array_map(static fn(string $host): Peer => connected_peer(['dsn' => "redis+cluster://{$host}:{$node->port}"]), ['127.0.0.1', 'localhost']);
takes(0, 2, static function () use ($peers): void {
    foreach ([[0, 1], [1, 0], [0, 1], [1, 0], [0, 1], [1, 0]] as [$first, $second]) {
        same([true, false, true], [$peers[$first]->tryLock('job'), $peers[$second]->tryLock('job'), $peers[$first]->release('job')]);
    }
});
done();
--EXPECT--
ok
