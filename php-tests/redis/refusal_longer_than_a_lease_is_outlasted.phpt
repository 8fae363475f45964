--TEST--
No waiter gets in after a server has refused all writes for longer than the lease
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
same(false, outlasts(static function () use ($redis): void {
    $redis->command('CONFIG', 'SET', 'min-replicas-to-write', 1);
    usleep(1_500_000);
    $redis->command('CONFIG', 'SET', 'min-replicas-to-write', 0);
}, 1.5, ttl: 1));
done();
--EXPECT--
ok
