--TEST--
A flush of most nodes admits no rival, whatever its ttl, and whatever a bystander's grace
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../redis/support/recovery.php';

$nodes = (new RedLock())->nodes;
use_settled(implode(' ', dsns($nodes, grace: null)), 'redlock');
$holder = connected_peer(['ttl' => 3]);
$rival = connected_peer(['ttl' => 60, 'dsn' => dsns($nodes, 'timeout=20', null)]);
$bystander = connected_peer(['dsn' => dsns($nodes, grace: 0)]);
$holder->lock('job');
array_map(static fn(RedisServer $node) => $node->command('FLUSHALL'), array_slice($nodes, 0, 3));
$bystander->release($bystander->lock('unrelated'));
kept_out(WATCH, $rival->begin('lock', 'job', PATIENCE));
same([true, 'job'], [$holder->release('job'), $rival->result()]);
done();
--EXPECT--
ok
