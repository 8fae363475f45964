--TEST--
A waiter is woken by the release, whichever node is down
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../redis/support/autoload.php';

foreach (range(0, 4) as $down) {
    $nodes = use_redlock();
    $lock = new_lock();
    $waiter = new Peer();
    works($lock);
    $nodes[$down]->stop();
    unset($nodes[$down]);
    $lock->lock('a');
    $waiter->begin('lock', 'a');
    until('the waiter is in the queue', static fn(): bool => $lock->inspect('a')['waiters'] !== []);
    same([true, 'a'], takes(0, 0.04, static fn(): array => [$lock->release('a'), $waiter->result()]));
    $waiter->release('a');
    array_map(static fn(RedisServer $node) => $node->stop(), $nodes);
}
done();
--EXPECT--
ok
