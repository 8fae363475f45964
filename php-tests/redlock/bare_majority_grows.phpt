--TEST--
A hold that was won on a bare majority spreads to the other nodes, and outlasts the loss of two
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
$lock = new_lock(ttl: 2);
works($lock);
$nodes[3]->command('SET', key_of('a'), 'slock1:' . str_repeat('a', 48) . ' 0 1 1 host  ', 'PX', 300);
$nodes[4]->stop();
$lock->lock('a');
$nodes[4]->start();
$ours = value_of($nodes[0], 'a');
until('all nodes have it', static fn(): bool => [value_of($nodes[3], 'a'), value_of($nodes[4], 'a')] === [$ours, $ours], 5);
$nodes[0]->stop();
$nodes[1]->stop();
throughout(2.2, static fn() => held('a'));
same(true, $lock->release('a'));
done();
--EXPECT--
ok
