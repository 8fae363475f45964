--TEST--
A hold survives an outage shorter than its lease; after a longer one its holder is told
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
$lock = new_lock(dsn: $proxy->dsn('timeout=0.2'), ttl: 1.5);
$lock->lock('a');
foreach ([Mishap::LoseRequest, Mishap::SwallowReply] as $mishap) {
    $proxy->inflict($mishap);
    throughout(1.7, static fn() => held('a'));
    same(1, $proxy->mend(), 'renewals that failed');
}
same(true, $lock->holds('a'));

$proxy->cut();
$next = new Peer();
$next->lock('a');
same([false, null], [$lock->holds('a'), $lock->remaining('a')], 'holds and remaining while cut off');
lost($lock, 'a');
$proxy->mend();
works($lock);
same(true, $next->release('a'));
done();
--EXPECT--
ok
