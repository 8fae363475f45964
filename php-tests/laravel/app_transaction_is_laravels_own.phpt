--TEST--
Laravel: Cache::transaction() nests, rolls back, and runs events and callbacks as DB::transaction() does
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$app = new App(new RedisServer(), ['cache.stores.slock.values' => 'file', 'database.connections.other' => ['driver' => 'sqlite', 'database' => ':memory:']]);
$expected = [
    ...['Beginning', 'Beginning', 'Committed', 'inner is kept', 'after commit', 'Committed', 'result', 'inner is free'],
    ...['Beginning', 'RolledBack', 'Exception'],
    ...['Beginning', 'Beginning', 'RolledBack', 'LogicException'],
    ...['Beginning', 'ValueError', 'RolledBack'],
    ...['Beginning', 'Committed', 'other'],
    ...[0, 1, false],
];
same($expected, $app->run(<<<'PHP'
    $log = new ArrayObject();
    foreach (['Beginning', 'Committed', 'RolledBack'] as $event) {
        app('events')->listen("Illuminate\\Database\\Events\\Transaction{$event}", fn() => $log->append($event));
    }
    $try = function (callable $callback, mixed ...$options) use ($log) {
        try {
            $log[] = Cache::transaction(['a', 'b'], $callback, ...$options);
        } catch (Throwable $thrown) {
            $log[] = $thrown::class;
        }
    };
    $insert = fn() => DB::table('t')->insert(['a' => 1]);
    $inner = fn() => $log->append(Cache::lock('inner')->isLocked() ? 'inner is kept' : 'inner is free');
    DB::statement('CREATE TABLE t (a)');
    DB::disconnect();

    $try(function () use ($log, $insert, $inner) {
        DB::afterCommit(fn() => $log->append('after commit'));
        Cache::lock('inner')->get(fn() => DB::transaction($insert));
        $inner();

        return 'result';
    });
    $inner();
    $try(fn() => $insert() && throw new Exception());
    $try(fn() => $insert() && DB::beginTransaction());
    DB::beginTransaction();
    $try($insert);
    DB::rollBack();
    $try(fn($db) => $db->getName(), connection: 'other');

    return [...$log, DB::transactionLevel(), DB::table('t')->count(), Cache::lock('a')->isLocked()];
    PHP));
done();
--EXPECT--
ok
