--TEST--
Behind haproxy, a server that is down is an error, and is used in full once it is back
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server', 'haproxy');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$redis = new RedisServer();
use_proxy(new HaProxy([$redis]));
$lock = new_lock();
$redis->stop();
refused($lock, 'If it is a proxy, its server may be down');
$redis->start();
works($lock);
same(1, count(preg_grep('/^__slock__[0-9a-f]{32}$/', $redis->command('PUBSUB', 'CHANNELS'))), 'subscribers');
$outage = static function () use ($redis): void {
    $redis->stop();
    usleep(500_000);
    $redis->start();
};
check(outlasts($outage, 1.3), 'the hold outlasts the outage');
done();
--EXPECT--
ok
