--TEST--
Laravel: a unique job has a lock exactly if it is in its queue after the transaction
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$app = new App(new RedisServer(), [
    'cache.stores.slock.values' => 'file',
    'database.connections.other' => ['driver' => 'sqlite', 'database' => ':memory:'],
    'queue.connections.sync' => ['driver' => 'sync'],
    'queue.connections.database' => ['driver' => 'database', 'table' => 'jobs', 'queue' => 'default'],
]);
$shell = $app->shell();
$shell("DB::statement('CREATE TABLE jobs (id INTEGER PRIMARY KEY, queue, payload, attempts, reserved_at, available_at, created_at)');");
$state = static fn(): array => $shell("return [Queue::size() + DB::table('jobs')->count(), count((new SLock(prefix: ''))->locks())];");
$reset = static fn(): mixed => $shell("Queue::clear('default'); DB::table('jobs')->delete(); Cache::flushLocks();");

$later = 'App\UniqueJob::dispatch()->afterCommit();';
$inTable = "App\\UniqueJob::dispatch()->onConnection('database');";
$cases = [
    "{$later} DB::rollBack();" => 0,
    "{$later} {$later} DB::commit();" => 1,
    "{$later} App\\ExclusiveJob::dispatch(); Queue::clear('default'); DB::rollBack();" => 0,
    "{$inTable} DB::rollBack();" => 0,
    "{$inTable} {$inTable} DB::commit();" => 1,
    "DB::beginTransaction(); {$inTable} DB::rollBack(); DB::commit();" => 0,
    "DB::beginTransaction(); {$inTable} DB::commit(); DB::rollBack();" => 0,
    "DB::beginTransaction(); {$inTable} DB::commit(); DB::beginTransaction(); DB::rollBack(); DB::commit();" => 1,
    "DB::connection('other')->transaction(function () { {$inTable} }); DB::rollBack();" => 0,
    // No rollback takes a job out of Redis.
    'App\UniqueJob::dispatch(); DB::rollBack();' => 1,
    "ob_start(); App\\UniqueJob::dispatch()->onConnection('sync'); ob_end_clean(); DB::commit();" => 0,
];
foreach ($cases as $steps => $queued) {
    $shell("DB::beginTransaction(); {$steps}");
    same([$queued, $queued], $state(), "jobs and locks after {$steps}");
    $reset();
}

$killed = $app->spawn("DB::beginTransaction(); {$later} echo \"dispatched\\n\"; fgets(STDIN);");
$killed->expect('dispatched');
same([0, 1], $state());
$killed->kill();
same([0, 0], $state());

$app->run("DB::transaction(function () { {$later} });");
same([1, 1], $state());
$app->workUnique();
same([0, 0], $state());
done();
--EXPECT--
ok
