--TEST--
A holder that is cut off with a master that doesn't know it was replaced is told before a rival gets in
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
Skip::unless(Network::isAvailable(), 'needs root, ip and nft to split a network');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/recovery.php';

$network = new Network();
$cluster = new RedisCluster(replicas: 1, nodeTimeout: 60);
use_settled($cluster->dsn(grace: null), 'cluster');
$old = $cluster->masterOf($cluster->slotOf(key_of('{a}job')));
[$new] = $cluster->replicasOf($old);
[$holder, $rival] = [connected_peer([], $network->minority()), connected_peer()];
$holder->lock('{a}job', PATIENCE);
// Another master's replica stays behind too, and goes on naming the old master.
$companion = current(array_filter(array_slice($cluster->nodes, 3), static fn(RedisServer $node): bool => $node !== $new));
$network->split([$old, $companion], $cluster->nodes);
$new->command('CLUSTER', 'FAILOVER', 'FORCE');
await_master($new);
told_before($holder, $rival->begin('lock', '{a}job', PATIENCE), '{a}job');
same(false, was_granted($holder->begin('lock', '{a}another', 0.5)), 'a grant by the old master');
done();
--EXPECT--
ok
