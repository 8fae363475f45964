--TEST--
Laravel: a unique job's lock ends with the job, after cache:clear and on a host with another cache
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$redis = new RedisServer();
$app = new App($redis, without_grace($redis));
same([1, 1], [$app->dispatchUnique(), $app->dispatchUnique()]);
$app->artisan('cache:clear');
same(1, $app->dispatchUnique());
$app->workUnique();
same(1, $app->dispatchUnique());

$redis = new RedisServer();
$separate = ['cache.stores.slock.values' => 'file', 'cache.stores.slock.dsn' => $redis->dsn()];
[$web, $worker] = [new App($redis, $separate), new App($redis, $separate)];
same([1, 1], [$web->dispatchUnique(), $worker->dispatchUnique()]);
$worker->workUnique();
same(1, $web->dispatchUnique());
done();
--EXPECT--
ok
