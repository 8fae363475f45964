--TEST--
Symfony: a lock that a running fiber took is asked about, refreshed, sent and released from another
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

use Symfony\Component\Lock\Key;

require __DIR__ . '/support.php';

on_back_ends(static function (): void {
    $take = static function (object $lock, string $method = 'acquire'): \Fiber {
        $fiber = new \Fiber(static fn() => \Fiber::suspend($lock->{$method}()));
        same(true, $fiber->start());

        return $fiber;
    };
    $lock = symfony()->createLock('job');
    $_fibers = [$take($lock, 'acquireRead')];
    $lock->refresh();
    same([true, true, true], [$lock->isAcquired(), $lock->acquireRead(), $lock->acquire()]);
    held('job');
    $lock->release();
    free('job');

    $lock->acquire();
    (new \Fiber($lock->release(...)))->start();
    free('job');

    if (Backend::has('leases')) {
        $_fibers[] = $take(symfony()->createLockFromKey($key = new Key('job'), 30, false));
        symfony()->createLockFromKey(unserialize(serialize($key)))->release();
        free('job');
    }
    if (Backend::has('limit')) {
        $_fibers[] = $take($semaphore = semaphores()->createSemaphore('job', 3, 2));
        $semaphore->release();
        free('semaphore:job');
    }
}, 'shm', 'redis', 'redlock', 'flock');
done();
--EXPECT--
ok
