--TEST--
Symfony: of two readers that wait to write, the later is refused and keeps its read lock
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

use Symfony\Component\Lock\Exception\LockConflictedException;

require __DIR__ . '/support.php';

on_back_ends(static function (): void {
    $lock = symfony()->createLock('doc');
    $lock->acquireRead();
    $first = process('$lock = symfony()->createLock("doc"); $lock->acquireRead(); say((int) $lock->acquire(true));');
    Backend::awaitWaiter('doc', $first->pid);
    throws(LockConflictedException::class, static fn() => $lock->acquire(true));
    same([true, false], [$lock->isAcquired(), $first->speaks()]);
    $lock->release();
    same("1\n", $first->finish());
});
done();
--EXPECT--
ok
