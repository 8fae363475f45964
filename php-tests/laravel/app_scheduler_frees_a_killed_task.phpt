--TEST--
Laravel: withoutOverlapping() keeps a second run out for as long as the first lives, and no longer
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$app = new App(new RedisServer(), ['cache.stores.slock.values' => 'file', 'app.task' => 'closure']);
$locks = new \SLock($app->table);

$scheduler = $app->start('schedule:run');
App::await($scheduler, 'runs');
lacks('runs', $app->artisan('schedule:run'));
$scheduler->kill();
contains('runs', $app->artisan('schedule:run'));
same([], $locks->locks());

// A command that outlives its scheduler is still not started twice.
$started = fn() => count(@file("{$app->base}/started") ?: []);
$scheduler = $app->configure(['app.task' => 'command'])->start('schedule:run');
until('the command runs', fn() => $started() === 1);
$scheduler->kill();
$app->artisan('schedule:run');
same(1, $started());
$scheduler->stop();
touch("{$app->base}/finish");
until('the command runs again', fn() => [$app->artisan('schedule:run'), $started()][1] === 2);
unlink("{$app->base}/finish");

// A task in the background keeps its lock after the scheduler's end.
$app->configure(['app.task' => 'background'])->artisan('schedule:run');
until('the command runs in the background', fn() => $started() === 3);
lacks('Running', $app->artisan('schedule:run'));
touch("{$app->base}/finish");
until('it can run again', fn() => str_contains($app->artisan('schedule:run'), 'Running'));
done();
--EXPECT--
ok
