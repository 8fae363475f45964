--TEST--
Laravel: a unique job's lock outlives the request, until the worker frees it
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

on_back_ends(function () {
    $dispatch = <<<'PHP'
        class Report { public $uniqueId = 7; }
        echo (new Illuminate\Bus\UniqueLock(laravel()->store()))->acquire(new Report()) ? 'queued' : 'duplicate';
        PHP;
    same(['queued', 'duplicate'], [process($dispatch)->finish(), process($dispatch)->finish()]);
    [['mutex' => $name]] = new_lock()->locks();
    laravel()->lock($name)->forceRelease();
    same('queued', process($dispatch)->finish());
}, 'shm', 'redis', 'redlock');
done();
--EXPECT--
ok
