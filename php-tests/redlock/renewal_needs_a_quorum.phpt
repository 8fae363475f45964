--TEST--
A hold is renewed while three nodes answer, and lost once only two do
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../redis/support/autoload.php';

ini_set('error_log', $log = Scratch::file('errors.log'));
$nodes = use_redlock();
$lock = new_lock(ttl: 0.6);
$lock->lock('a');
until('all nodes have the key', static fn(): bool => copies($nodes, 'a') === 5);
$nodes[0]->freeze();
$nodes[1]->stop();
throughout(2, static fn() => held('a'));
same(true, $lock->holds('a'));

$nodes[2]->freeze();
// The holder keeps the rest, so that no waiter has a majority when the others return.
throughout(1, static fn() => same(2, copies(array_slice($nodes, 3), 'a')));
same(false, $lock->holds('a'));
lost($lock, 'a');
contains('The lock "a" could not be renewed.', file_get_contents($log));
done();
--EXPECT--
ok
