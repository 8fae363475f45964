--TEST--
Laravel: the transaction that wraps a test neither keeps a lock nor bars Cache::transaction()
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$app = new App(new RedisServer(), ['cache.stores.slock.values' => 'file', 'app.env' => 'testing']);
same([false, true, false, 2], $app->run(<<<'PHP'
    $test = new class(app()) {
        use Illuminate\Foundation\Testing\DatabaseTransactions;

        public function __construct(private $app) {}

        public function beforeApplicationDestroyed() {}
    };
    $test->beginDatabaseTransaction();
    $lock = Cache::lock('a');
    $kept = fn() => $lock->get() && $lock->release() && $lock->isLocked();

    return [$kept(), DB::transaction($kept), $lock->isLocked(), Cache::transaction('b', fn($db) => $db->transactionLevel())];
    PHP));
done();
--EXPECT--
ok
