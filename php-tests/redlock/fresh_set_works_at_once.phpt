--TEST--
A freshly started set locks at once, on every node, with one token
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../redis/support/autoload.php';

$nodes = use_redlock();
$lock = new_lock(ttl: 600);
same(true, $lock->tryLock('a'));
until('all nodes have the key', static fn(): bool => copies($nodes, 'a') === 5);
same(1, count(array_unique(array_map(static fn(RedisServer $node): ?string => value_of($node, 'a'), $nodes))), 'tokens');
same(true, $lock->release('a'));
until('no node has the key', static fn(): bool => copies($nodes, 'a') === 0);

array_map(static fn(RedisServer $node) => $node->restart(), $nodes);
same(true, $lock->tryLock('a'), 'tryLock after all nodes restarted');
done();
--EXPECT--
ok
