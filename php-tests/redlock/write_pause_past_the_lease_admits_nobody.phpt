--TEST--
A pause of writes on every node that outlasts the lease lets in none of those who ask during it
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../redis/support/recovery.php';

$nodes = (new RedLock())->nodes;
use_settled(implode(' ', dsns($nodes, grace: null)), 'redlock');
outlasts_rivals(static fn() => array_map(static fn(RedisServer $node) => $node->command('CLIENT', 'PAUSE', 2600, 'WRITE'), $nodes), 2.6, ttl: 2);
done();
--EXPECT--
ok
