--TEST--
The fence rises from quorum to quorum, though one node is far ahead of the others
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../redis/support/autoload.php';

$nodes = use_redlock('?timeout=0.3');
$fence = static function (string $name): int {
    $peer = new Peer(['ttl' => 0.5]);
    $peer->lock($name);
    $fence = $peer->fence($name);
    $peer->release($name);

    return $fence;
};
$last = $fence('a');

// The nodes share this machine's clock, so put one counter an hour ahead, as a fast clock would.
$counters = array_filter($nodes[0]->command('KEYS', '*'), static fn(string $key): bool => $nodes[0]->command('TYPE', $key) === 'string' && ctype_digit($nodes[0]->command('GET', $key)));
same(1, count($counters), 'counters');
$last += 3_600_000_000;
$nodes[0]->command('SET', current($counters), $last, 'KEEPTTL');

foreach ([[3, 4], [0, 1], [2, 3], [4, 0], [1, 2], [3, 4]] as [$one, $other]) {
    $nodes[$one]->freeze();
    $nodes[$other]->freeze();
    $next = $fence('a');
    check($next > $last, "without nodes {$one} and {$other}, {$next} is above {$last}");
    $last = $next;
    $nodes[$one]->thaw();
    $nodes[$other]->thaw();
}
done();
--EXPECT--
ok
