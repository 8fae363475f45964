--TEST--
A hold that two nodes lose goes back to them; if three lose it, the holder is told
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

use SLock\LostException;

require __DIR__ . '/../redis/support/autoload.php';

$nodes = use_redlock();
$holder = quiet_peer(ttl: 60);
$holder->lock('a');
until('all nodes have the key', static fn(): bool => copies($nodes, 'a') === 5);
erase($nodes[0], 'a');
erase($nodes[1], 'a');
$holder->extend('a');
until('all nodes have the key again', static fn(): bool => copies($nodes, 'a') === 5);
same(true, $holder->holds('a'));
$holder->freeze();
array_map(static fn(RedisServer $node) => erase($node, 'a'), array_slice($nodes, 2));
$holder->thaw();
throws(LostException::class, static fn() => $holder->extend('a'));
lost($holder, 'a');
done();
--EXPECT--
ok
