--TEST--
Symfony: every copy of a stored Key refreshes, changes the mode of, releases and takes again the same lock
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

use Symfony\Component\Lock\Exception\LockConflictedException;
use Symfony\Component\Lock\Key;

require __DIR__ . '/support.php';

on_back_ends(static function (): void {
    $sender = symfony()->createLockFromKey($key = new Key('job'), 30, false);
    $sender->acquireRead();
    $stored = serialize($key);
    $copy = static fn() => symfony()->createLockFromKey(unserialize($stored), 60, false);
    $lease = static fn(): float => new_lock()->inspect('job')['holders'][0]['remaining'];
    $mode = static fn(): string => new_lock()->inspect('job')['mode'];
    same([true, true], [$sender->isAcquired(), $copy()->isAcquired()]);
    between(20, 30, $lease(), 'the lease after questions');
    $refreshed = $copy();
    $refreshed->refresh(900);
    between(800, 900, $lease(), 'the lease after refresh');
    between(800, 900, $refreshed->getRemainingLifetime(), 'the lifetime');

    if (Backend::has('shared')) {
        $reader = symfony()->createLock('job');
        same([true, false, true], [$reader->acquireRead(), $copy()->acquire(), $copy()->isAcquired()], 'a refused promotion');
        $reader->release();
        between(800, 900, $lease(), 'the lease after a refused promotion');
        same([true, 'exclusive'], [$copy()->acquire(), $mode()]);
        same([true, 'shared'], [$sender->acquireRead(), $mode()]);
    }

    $copy()->release();
    same([false, false], [$sender->isAcquired(), $copy()->isAcquired()]);
    throws(LockConflictedException::class, $copy()->refresh(...));
    $successor = symfony()->createLock('job');
    same([true, false], [$successor->acquire(), $copy()->acquire()]);
    $copy()->release();
    same(true, $successor->isAcquired());
    $successor->release();

    same([true, true], [$copy()->acquire(), $sender->isAcquired()]);
    $copy()->refresh(20);
    between(10, 20, $lease(), 'the lease after a shorter refresh');
    $token = explode('"', explode('"token";', $stored)[1])[1];
    new_lock()->extendDetached('job', $token, 0.05);
    (new Peer())->lock('job');
    same(false, $sender->isAcquired());
    lacks($token, print_r($key, true));
}, 'shm', 'redis', 'redlock');
done();
--EXPECT--
ok
