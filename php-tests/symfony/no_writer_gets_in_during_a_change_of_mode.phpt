--TEST--
Symfony: a waiting writer stays out while the holder changes between reading and writing
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

on_back_ends(function () {
    $lock = symfony()->createLock('doc');
    $lock->acquireRead();
    $writer = process('$lock = symfony()->createLock("doc"); $lock->acquire(true); say("wrote");');
    for ($round = 0; $round < 5; $round++) {
        Backend::awaitWaiter('doc', $writer->pid);
        same(true, $lock->acquire(true));
        Backend::awaitWaiter('doc', $writer->pid);
        same(true, $lock->acquireRead());
        same(false, $writer->speaks());
    }
    $lock->release();
    same("wrote\n", $writer->finish());
}, 'shm', 'redis', 'flock');
done();
--EXPECT--
ok
