--TEST--
Laravel: a job's locks keep a second worker out, and end with the job, with exit and with a kill
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$app = new App(new RedisServer());
$locks = new \SLock($app->table, prefix: 'shop:');
$app->configure(['cache.stores.slock.dsn' => $app->table, 'cache.stores.slock.prefix' => 'shop:']);
$held = fn() => preg_replace('/:.*/', '', array_column($locks->locks(), 'mutex'));

$remains = ['return' => ['left on purpose'], 'exit' => ['left on purpose'], 'kill' => ['callback', 'left on purpose']];
foreach ($remains as $end => $names) {
    $app->run('App\ExclusiveJob::dispatch();');
    $worker = $app->start('queue:work', '--once');
    App::await($worker, 'exclusive job runs');
    same(['callback', 'laravel-queue-overlap', 'left on purpose', 'local', 'property'], $held());
    if ($end === 'kill') {
        $app->run('App\ExclusiveJob::dispatch();');
        lacks('exclusive job runs', $app->artisan('queue:work', '--once'));
        $worker->kill();
    } else {
        $worker->send($end);
        same($end === 'exit' ? 3 : 0, $worker->wait());
    }
    same($names, $held(), "locks after {$end}");
}
done();
--EXPECT--
ok
