--TEST--
All nodes are asked at once, and the slowest two are not waited for
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../redis/support/autoload.php';

$nodes = (new RedLock())->nodes;
$proxies = array_map(static fn(RedisServer $node): Proxy => new Proxy($node, delay: 0.1), $nodes);
$lock = new_lock(dsn: dsns($proxies, '?timeout=5'), ttl: 600);
$cycle = static function (int $round) use ($lock): float {
    $start = now();
    $lock->lock($round);
    $lock->release($round);

    return now() - $start;
};
$cycle(0);
usually_within(0.29, 3, $cycle);
$nodes[0]->freeze();
$nodes[3]->freeze();
usually_within(0.29, 3, $cycle);
done();
--EXPECT--
ok
