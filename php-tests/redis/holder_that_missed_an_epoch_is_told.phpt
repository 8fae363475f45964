--TEST--
A holder that was cut off across two flushes is told, although its lease is valid and it can reclaim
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
$proxy = new Proxy($redis);
$holder = quiet_peer(dsn: $proxy->dsn(grace: 1), ttl: 600);
$holder->lock('a', PATIENCE);
$proxy->cut();
$redis->command('FLUSHALL');
free('a');
usleep(6_000_000);
$redis->command('FLUSHALL');
$proxy->mend();
lost($holder, 'a');
done();
--EXPECT--
ok
