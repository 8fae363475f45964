--TEST--
Keys deleted on two nodes stay deleted and cost nothing; on three, the holder is told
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
$lock = new_lock(ttl: 0.6);
$lock->lock('a');
until('all nodes have the key', static fn(): bool => copies($nodes, 'a') === 5);
$nodes[0]->command('DEL', key_of('a'));
$nodes[1]->command('DEL', key_of('a'));
$lock->extend('a');
throughout(0.8, static fn() => same(3, copies($nodes, 'a')));
same(true, $lock->holds('a'));
$nodes[2]->command('DEL', key_of('a'));
throws(LostException::class, static fn() => $lock->extend('a'));
lost($lock, 'a');
done();
--EXPECT--
ok
