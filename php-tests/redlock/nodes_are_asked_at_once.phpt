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
$cycle = static fn(): bool => $lock->release($lock->lock('a'));
$cycle();
takes(0.2, 0.29, $cycle);
$nodes[0]->freeze();
$nodes[3]->freeze();
takes(0.2, 0.29, $cycle);
done();
--EXPECT--
ok
