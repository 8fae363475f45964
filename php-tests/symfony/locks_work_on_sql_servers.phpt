--TEST--
Symfony: on PostgreSQL readers share and change their mode, and on MySQL a read lock is a write lock
--SKIPIF--
<?php
require __DIR__ . '/support.php';
SLock\Testing\Skip::unlessProgram(SLock\Testing\Backend::PROGRAMS['postgresql'], SLock\Testing\Backend::PROGRAMS['mysql']);
--FILE--
<?php

namespace SLock\Testing;

use Symfony\Component\Lock\Exception\UnserializableKeyException;
use Symfony\Component\Lock\Key;

require __DIR__ . '/support.php';

on_back_ends(static function (): void {
    [$first, $second] = [symfony()->createLockFromKey($key = new Key('doc')), symfony()->createLock('doc')];
    same([true, Backend::has('shared')], [$first->acquireRead(), $second->acquireRead()]);
    same([!Backend::has('shared'), true], [$first->acquire(), $first->isAcquired()]);
    $second->release();
    throws(UnserializableKeyException::class, static fn() => serialize($key));

    $writer = process('$lock = symfony()->createLock("doc"); $lock->acquire(true); say("wrote");');
    for ($round = 0; $round < 5; $round++) {
        Backend::awaitWaiter('doc', $writer->pid);
        same([true, true, false], [$first->acquire(true), $first->acquireRead(), $writer->speaks()]);
    }
    $first->release();
    same("wrote\n", $writer->finish());
}, 'postgresql', 'mysql');
done();
--EXPECT--
ok
