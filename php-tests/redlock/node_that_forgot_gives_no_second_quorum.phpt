--TEST--
A restarted or flushed node gives no second quorum for a hold that rests on a bare majority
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
    $nodes = use_redlock('timeout=0.3', grace: 1);
    $holder = quiet_peer(ttl: 3, renew: false);
    until('the grace period is over on all nodes', static fn(): bool => $holder->lock('warm', PATIENCE) && copies($nodes, 'warm') === 5 || !$holder->release('warm'));
    $outside = array_slice($nodes, 3);
    array_map(static fn(RedisServer $node) => $node->command('SET', key_of('a'), 'theirs'), $outside);
    $holder->lock('a');
    $safeUntil = now() + $holder->remaining('a');
    array_map(static fn(RedisServer $node) => $node->command('DEL', key_of('a')), $outside);
    $wipe($nodes[2]);
    $rival = quiet_peer(ttl: 1);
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
