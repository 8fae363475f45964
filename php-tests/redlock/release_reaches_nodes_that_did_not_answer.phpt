--TEST--
A release reaches a node whose grant was late or whose reply was lost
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
$proxies = array_map(static fn(RedisServer $node): Proxy => new Proxy($node), $nodes);
$lock = new_lock(dsn: dsns($proxies, '?timeout=5'), ttl: 600);
$lock->lock('warm');
until('all nodes are connected', static fn(): bool => $lock->holds('warm') && copies($nodes, 'warm') === 5);
$lock->release('warm');
until('all nodes have released', static fn(): bool => copies($nodes, 'warm') === 0);

$proxies[0]->inflict(Mishap::LoseReply, Proxy::WRITE);
$proxies[1]->inflict(Mishap::Withhold, Proxy::WRITE);
$lock->lock('a');
until('four nodes have the key', static fn(): bool => copies($nodes, 'a') === 4);
same(true, $lock->release('a'));
same([1, 1], [$proxies[0]->mend(), $proxies[1]->mend()]);
until('no node has the key', static fn(): bool => copies($nodes, 'a') === 0, 2);
done();
--EXPECT--
ok
