--TEST--
Symfony: a second Key conflicts in the same process, and the same Key does not
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

use Symfony\Component\Lock\Exception\LockConflictedException;

require __DIR__ . '/support.php';

on_back_ends(function () {
    $factory = symfony();
    [$first, $second] = [$factory->createLock('job'), $factory->createLock('job')];
    same([true, true, false], [$first->acquire(), $first->acquire(), $second->acquire()]);
    throws(LockConflictedException::class, fn() => $second->acquire(true));
    throws(LockConflictedException::class, $second->refresh(...));
    $second->release();
    same([true, false], [$first->isAcquired(), $second->isAcquired()]);
    held('job');
    $first->release();
    same(true, $second->acquire());
    unset($second);
    freed('job');
}, 'shm', 'redis', 'redlock', 'flock');
done();
--EXPECT--
ok
