--TEST--
A hold that the connected replica does not confirm is an error, and is undone
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$set = new RedisSentinel(sentinels: 1, downAfter: PATIENCE);
$lock = new_lock(dsn: $set->dsn('timeout=0.3'), ttl: 600);
works($lock);
$set->nodes[1]->freeze();
refused($lock, 'replica');
$set->nodes[1]->thaw();
until('the hold is undone', static fn(): bool => copies($set->nodes, 'refused') === 0, 2);
works($lock, 'refused');
done();
--EXPECT--
ok
