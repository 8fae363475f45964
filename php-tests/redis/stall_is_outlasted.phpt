--TEST--
No waiter gets in after a stall, however long; a holder whose lease ran out meanwhile is told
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
$stall = static fn(float $seconds): \Closure => static function () use ($redis, $seconds): void {
    $redis->freeze();
    usleep((int) ($seconds * 1e6));
    $redis->thaw();
};
check(outlasts($stall(2.4), 1, ttl: 3), 'the hold outlasts a stall of four fifths of its lease');
foreach ([1.2, 2.6] as $seconds) {
    same(false, outlasts($stall($seconds), 1.5, ttl: 1), "the holder is sure after {$seconds} s");
}
$holders = [quiet_peer(ttl: 1), quiet_peer(ttl: 1)];
array_map(static fn(Peer $holder) => $holder->lockShared('pool', limit: 2), $holders);
$waiter = quiet_peer(ttl: 1)->queue('lockShared', 'pool', PATIENCE, 2);
$stall(1.8)();
same(false, $waiter->speaks(1.5), 'a third got into the semaphore');
lost($holders[0], 'pool');
same('pool', $waiter->result());
done();
--EXPECT--
ok
