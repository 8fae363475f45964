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

ini_set('error_log', $log = Scratch::file('errors.log'));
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
throws(\SLock\LostException::class, static fn(): bool => $lock->release('a'), 'could not be renewed', "127.0.0.1:{$proxy->port}");
contains('The lock "a" could not be renewed.', file_get_contents($log));
$proxy->mend();
works($lock);
same(true, $next->release('a'));
done();
--EXPECT--
ok
