--TEST--
Laravel: an owner still ends its lock after the transaction in which it was read is rolled back
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$app = new App(new RedisServer(), ['cache.stores.slock.values' => 'database']);
$owner = $app->run(<<<'PHP'
    DB::statement('CREATE TABLE cache (key TEXT PRIMARY KEY, value TEXT, expiration INTEGER)');
    DB::beginTransaction();
    $lock = Cache::lock('job');
    $lock->get();
    $owner = $lock->owner();
    DB::rollBack();

    return $owner;
    PHP);
same([false, true, true, 0], $app->run(<<<PHP
    return [Cache::lock('job')->get(), Cache::restoreLock('job', '{$owner}')->release(), Cache::lock('job')->get(), DB::table('cache')->count()];
    PHP));
done();
--EXPECT--
ok
