--TEST--
Laravel: without a DSN, two hosts share their locks as they did on Laravel's Redis
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$redis = new RedisServer();
[$one, $two] = [new App($redis, ['app.task' => 'one server']), new App($redis, ['app.task' => 'one server'])];
contains('runs', $one->artisan('schedule:run'));
lacks('runs', $two->artisan('schedule:run'));

$take = 'return Cache::lock("report", 600)->get();';
same([true, false], [$one->run($take), $two->run($take)]);
same(false, $two->configure(['cache.default' => 'redis'])->run($take), "Laravel's own lock");
done();
--EXPECT--
ok
