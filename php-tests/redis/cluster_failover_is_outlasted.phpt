--TEST--
On a cluster a holder keeps waiters out across a flush, and across a failover that forgets its lock
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$cluster = new RedisCluster(3, 1, nodeTimeout: 1);
Backend::choose('cluster', $cluster->dsn(grace: 2));
$slot = $cluster->slotOf(key_of('job'));
$old = $cluster->masterOf($slot);
check(outlasts(static fn() => $old->command('FLUSHALL'), 1.5), 'the hold outlasts a flush');
same(false, outlasts(static function () use ($cluster, $slot, $old): void {
    $old->freeze();
    $cluster->awaitFailover($slot, $old);
    $old->thaw();
}, 3.5, ttl: 1));
done();
--EXPECT--
ok
