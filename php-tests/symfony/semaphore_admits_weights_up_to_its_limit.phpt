--TEST--
Symfony: a semaphore admits Keys while their weights fit its limit
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

use Symfony\Component\Semaphore\Exception\RuntimeException;
use Symfony\Component\Semaphore\Exception\SemaphoreExpiredException;

require __DIR__ . '/support.php';

on_back_ends(static function (): void {
    $weighing = static fn(int $weight) => semaphores()->createSemaphore('pool', 5, $weight);
    $units = static fn(): int => 5 - free_weight('pool', 5);
    [$three, $other, $two, $one] = [$weighing(3), $weighing(3), $weighing(2), $weighing(1)];
    same([true, true, false, 3], [$three->acquire(), $three->acquire(), $other->acquire(), $units()]);
    same([true, false, 5], [$two->acquire(), $one->acquire(), $units()]);
    same([true, false], [$three->isAcquired(), $other->isAcquired()]);
    throws(SemaphoreExpiredException::class, $other->refresh(...));
    same(true, symfony()->createLock('pool')->acquire(), 'the lock of the same name');
    $three->release();
    same([true, 5], [$other->acquire(), $units()]);

    new_lock()->forceRelease('semaphore:pool');
    same([false, true, 3], [$other->isAcquired(), $other->acquire(), $units()]);
    unset($other);
    free('semaphore:pool');

    contains('at most 1000', throws(RuntimeException::class, semaphores()->createSemaphore('pool', 5000, 1001)->acquire(...))->getPrevious()->getMessage());
    same(true, semaphores()->createSemaphore('pool', PHP_INT_MAX, 2)->acquire());
});

on_back_ends(static function (): void {
    contains('shm', throws(RuntimeException::class, semaphores()->createSemaphore('pool', 2)->acquire(...))->getPrevious()->getMessage());
}, 'flock');
done();
--EXPECT--
ok
