--TEST--
Laravel: the transaction that wraps a test keeps no lock, and one inside it does
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$app = new App(new RedisServer(), ['cache.stores.slock.values' => 'file', 'app.env' => 'testing']);
same([false, true, false], $app->run(<<<'PHP'
    $test = new class(app()) {
        use Illuminate\Foundation\Testing\DatabaseTransactions;

        public function __construct(private $app) {}

        public function beforeApplicationDestroyed() {}
    };
    $test->beginDatabaseTransaction();
    $lock = Cache::lock('a');
    $kept = fn() => $lock->get() && $lock->release() && $lock->isLocked();

    return [$kept(), DB::transaction($kept), $lock->isLocked()];
    PHP));
done();
--EXPECT--
ok
