--TEST--
A node that forgot a hold detached on a bare quorum sits out the detached lease, not the shorter one before it
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

use SLock\BackendException;

require __DIR__ . '/../redis/support/autoload.php';

$nodes = use_redlock('?timeout=0.3');
$lock = new_lock(ttl: 0.5);
works($lock);
$outside = array_slice($nodes, 3);
array_map(static fn(RedisServer $node) => $node->command('SET', key_of('a'), 'theirs'), $outside);
$lock->lock('a');
$lock->detach('a', 600);
array_map(static fn(RedisServer $node) => $node->command('DEL', key_of('a')), $outside);
$nodes[2]->command('FLUSHALL');
works($lock);
throughout(0.8, static fn() => same(false, $lock->tryLock('a')));

// Only the node that forgot and the two that never knew can answer.
$nodes[0]->freeze();
$nodes[1]->freeze();
throws(BackendException::class, static fn(): bool => $lock->tryLock('a'), 'sit out');
done();
--EXPECT--
ok
