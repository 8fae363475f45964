--TEST--
A release that is sent again on a new connection does not take a lost hold for its own work
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$redis = use_redis();
$proxy = new Proxy($redis);
$lock = new_lock(dsn: $proxy->dsn(), ttl: 600);
$rival = new Peer(['ttl' => 600]);
works($lock);
foreach ([Mishap::LoseRequest, Mishap::LoseReply] as $mishap) {
    $lock->lock('a');
    erase($redis, 'a');
    $rival->lock('a');
    $proxy->inflict($mishap);
    lost($lock, 'a');
    same([1, true], [$proxy->mend(), $rival->release('a')]);
}
done();
--EXPECT--
ok
