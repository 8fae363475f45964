--TEST--
Laravel: an owner that reaches a store with another prefix or DSN ends nothing, and the log says why
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$lock = laravel()->lock('job', 600);
$lock->get();
$owner = $lock->owner();
foreach ([['prefix' => 'other:'], ['dsn' => 'shm://' . Scratch::table()]] as $options) {
    foreach (['release', 'refresh', 'isOwnedByCurrentProcess'] as $method) {
        $log = error_log_of(static fn() => same(false, laravel($options)->restoreLock('job', $owner)->{$method}()));
        contains('another prefix or DSN', $log);
        lacks($owner, $log);
    }
}
$release = static fn(string $owner): bool => laravel()->restoreLock('job', $owner)->release();
same('', error_log_of(static fn() => same([false, true, false], [$release('stranger'), $release($owner), $release($owner)])));
done();
--EXPECT--
ok
