--TEST--
Laravel: artisan slock and slock list show an application's locks, and flushLocks() ends them and nothing else
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$redis = new RedisServer();
$app = new App($redis, without_grace($redis));
$other = new \SLock($redis->dsn());
$other->lock('not of the shop');
same(1, $app->dispatchUnique());
$app->run('Cache::lock("report", 600)->get(); Cache::put("value", "kept");');

same(1, preg_match('/^slock: Reading redis:.*\n(slock: .*\n)*NAME .*\nlaravel_unique_job:\S+ +exclusive .*\nreport +exclusive .*\n$/', $app->artisan('slock')));
$table = Process::run(["{$app->base}/bin/slock", 'list', "--dsn={$redis->dsn()}"]);
same(1, preg_match('/^shop_database_shop_cache_:?report +exclusive/m', $table), $table);
// Its status is left aside: other tests run the same application on other servers.
$report = json_decode($app->start('slock', '--', 'doctor', '--json')->finish(), true, flags: JSON_THROW_ON_ERROR);
same(["redis://{$redis->address()}", 'ok'], [$report['dsn'], array_column($report['findings'], 'level', 'check')['locking']]);
contains('shop_database_shop_cache_', $report['prefix']);
contains('--store', $app->start('slock', '--store=redis')->finish());

same([true, true, 'kept', 1], $app->run('return [Cache::flushLocks(), Cache::lock("report")->get(), Cache::get("value"), Queue::size()];'));
same([2, true], [$app->dispatchUnique(), $other->holds('not of the shop')]);
done();
--EXPECT--
ok
