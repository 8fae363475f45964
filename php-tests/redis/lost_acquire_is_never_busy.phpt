--TEST--
An acquire whose request or reply is lost ends held or undone, never busy against its own key
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

use SLock\BackendException;

require __DIR__ . '/support/autoload.php';

$redis = use_redis();
$proxy = new Proxy($redis);
$lock = new_lock(dsn: $proxy->dsn('timeout=0.2'), ttl: 600);
works($lock);
$lock->tryLockShared('a');
$lock->release('a');
foreach ([Mishap::LoseRequest, Mishap::LoseReply, Mishap::SwallowReply] as $mishap) {
    foreach (['lock' => [], 'lockShared' => ['limit' => 1], 'tryLock' => [], 'tryLockShared' => ['limit' => 1]] as $method => $limit) {
        $case = "{$method} after \"{$mishap->value}\"";
        $proxy->inflict($mishap, '//');
        try {
            check($lock->{$method}('a', ...$limit) !== false, "{$case} is not busy");
            same(1, count($lock->inspect('a')['holders']), "holders from {$case}");
            same(true, $lock->release('a'), $case);
        } catch (BackendException) {
            check(str_starts_with($method, 'try'), "{$case} tries again");
        }
        same(1, $proxy->mend(), "mishaps in {$case}");
        until("{$case} leaves the name free", static fn(): bool => Peer::canTake('a'), 2);
    }
}
done();
--EXPECT--
ok
