--TEST--
A hold that was taken on a bare majority is detached on all free nodes
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../redis/support/autoload.php';

$nodes = use_redlock('timeout=0.3');
$lock = new_lock();
works($lock);
$outside = array_slice($nodes, 3);
array_map(static fn(RedisServer $node) => $node->command('SET', key_of('a'), 'theirs'), $outside);
$lock->lock('a');
array_map(static fn(RedisServer $node) => $node->command('DEL', key_of('a')), $outside);
$token = $lock->detach('a', 600);
array_map(static fn(RedisServer $node) => $node->command('FLUSHALL'), array_slice($nodes, 0, 2));
held('a');
same([true, true], [$lock->adopt('a', $token), $lock->release('a')]);
free('a');
done();
--EXPECT--
ok
