--TEST--
A release passes over killed waiters at once, on Redis and RedLock
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

foreach ([static fn(): array => [use_redis()], use_redlock(...)] as $start) {
    $nodes = $start();
    $lock = new_lock(ttl: 600);
    $last = new Peer(['ttl' => 600]);
    $lock->lock('a');
    until('no node is left for a waiter to take', static fn(): bool => copies($nodes, 'a') === count($nodes));
    $doomed = array_map(static fn(): Peer => (new Peer(['ttl' => 600]))->queue('lock', 'a', PATIENCE), range(1, 3));
    $last->queue('lock', 'a', PATIENCE);
    array_map(static fn(Peer $waiter) => Backend::killWaiter('a', $waiter), $doomed);
    same([true, 'a'], takes(0, 0.08, static fn(): array => [$lock->release('a'), $last->result()]));
    $last->release('a');
}
done();
--EXPECT--
ok
