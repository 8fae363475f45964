--TEST--
A restarted or flushed node gives no second quorum for a held name, and votes again after a lease
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../redis/support/autoload.php';

foreach ([static fn(RedisServer $node) => $node->restart(), static fn(RedisServer $node) => $node->command('FLUSHALL')] as $wipe) {
    $nodes = use_redlock('?timeout=0.3');
    works(new_lock(ttl: 0.1));
    // Nodes that were first used within 100 ms of each other count as one fresh set.
    usleep(200_000);
    $holder = new Peer(['ttl' => 2, 'renew' => false]);
    $holder->lock('a');
    until('all nodes have the key', static fn(): bool => copies($nodes, 'a') === 5);
    $safeUntil = now() + $holder->remaining('a');
    // The hold now rests on the first three nodes, of which one forgets it.
    $nodes[3]->command('DEL', key_of('a'));
    $nodes[4]->command('DEL', key_of('a'));
    $wipe($nodes[2]);
    $rival = new Peer(['ttl' => 0.5]);
    same(false, $rival->tryLock('a'), 'tryLock with the old holders in sight');

    // Only the node that forgot and the two that never knew can answer.
    $nodes[0]->freeze();
    $nodes[1]->freeze();
    same('a', $rival->lock('a', 10));
    between($safeUntil, $safeUntil + 3, $rival->ended, 'the time of the grant');
    lost($holder, 'a');
}
done();
--EXPECT--
ok
