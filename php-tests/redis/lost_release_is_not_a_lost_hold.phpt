--TEST--
A release whose request or reply is lost frees the name and reports no loss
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
$lock = new_lock(dsn: $proxy->dsn('timeout=0.2'), ttl: 600);
$waiter = new Peer();
works($lock);
foreach ([Mishap::LoseRequest, Mishap::LoseReply, Mishap::SwallowReply] as $mishap) {
    $lock->lock('a');
    $waiter->queue('lock', 'a');
    $proxy->inflict($mishap);
    error_log_of(static fn() => same(true, $lock->release('a'), $mishap->value));
    same(1, $proxy->mend());
    same(['a', true], [$waiter->result(), $waiter->release('a')], $mishap->value);
}
done();
--EXPECT--
ok
