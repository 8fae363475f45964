--TEST--
A newcomer does not take an old server that has lost its data and scripts for one that nobody has used
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$redis = use_redis(grace: 1);
$holder = new Peer();
$holder->lock('a', PATIENCE);
until('the server is older than the grace period', static fn(): bool => info($redis, 'uptime_in_seconds') >= 3);
$newcomer = new Peer();
$holder->freeze();
$redis->command('FLUSHALL');
$redis->command('SCRIPT', 'FLUSH');
same(false, $newcomer->begin('tryLock', 'a')->speaks(0.2), 'the newcomer had its answer');
$holder->thaw();
same([false, true], [$newcomer->result(), $holder->release('a')]);
done();
--EXPECT--
ok
