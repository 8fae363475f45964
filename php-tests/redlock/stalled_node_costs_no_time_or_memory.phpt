--TEST--
A node that stays frozen neither slows each lock nor makes requests pile up
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../redis/support/autoload.php';

$nodes = use_redlock('timeout=0.2');
$lock = new_lock(ttl: 10);
works($lock);
$nodes[0]->freeze();
$cycle = static fn(): bool => $lock->release($lock->lock('a'));
// Until the node has been silent for the timeout, it is sent every request.
for ($early = 0, $end = now() + 0.5; now() < $end; $early++) {
    $cycle();
}
$fresh = new Peer();
$fresh->release($fresh->lock('b'));
takes(0, 0.04, static fn(): bool => $fresh->release($fresh->lock('b')));
array_map($cycle, range(1, 500));
$nodes[0]->thaw();
until('the node has caught up', static fn(): bool => copies([$nodes[0]], 'a') === 0);
$sets = [];
preg_match('/^cmdstat_set:calls=(\d+)/m', $nodes[0]->command('INFO', 'commandstats'), $sets);
between(1, $early + 20, (int) $sets[1], 'acquires that reached it');
done();
--EXPECT--
ok
