--TEST--
Symfony: readers share, a lone reader can become the writer, and a writer a reader
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

on_back_ends(function () {
    [$first, $second] = [symfony()->createLock('doc'), symfony()->createLock('doc')];
    same([true, true, false], [$first->acquireRead(), $second->acquireRead(), $first->acquire()]);
    $second->release();
    same(true, $first->isAcquired(), 'the read lock after a failed promotion');
    held('doc');
    same([true, false], [$first->acquire(), $second->acquireRead()]);
    same([true, true], [$first->acquireRead(), $second->acquireRead()]);
}, 'shm', 'redis', 'flock');

on_back_ends(function () {
    [$first, $second] = [symfony()->createLock('doc'), symfony()->createLock('doc')];
    same([true, false], [$first->acquireRead(), $second->acquireRead()], 'a read lock that falls back to a write lock');
    same([true, true, false], [$first->acquire(), $first->acquireRead(), $second->acquire()]);
}, 'redlock');
done();
--EXPECT--
ok
