--TEST--
Symfony: a lock outlasts its TTL while its holder lives, unless renewal is off
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

use Symfony\Component\Lock\Exception\LockConflictedException;

require __DIR__ . '/support.php';

ini_set('slock.ttl', '1.5');
on_back_ends(function () {
    $killed = process('ini_set("slock.ttl", "1.5"); $lock = symfony(renew: false)->createLock("killed", 3600); say((int) $lock->acquire()); hear();');
    $killed->expect('1');
    $peer = new Peer();
    $renewed = symfony()->createLock('renewed', 0.1);
    $refreshed = symfony(renew: false)->createLock('refreshed', 1.5);
    $expiring = symfony(renew: false)->createLock('expiring', 1.8);
    same([true, true], [$renewed->acquire(), $refreshed->acquire()]);
    $refreshed->refresh(30);

    $killed->kill();
    takes(1.7, 3.0, function () use ($expiring, $peer) {
        same(true, $expiring->acquire());
        $peer->lock('expiring');
        $peer->lock('killed');
    });
    same([true, true, false], [$renewed->isAcquired(), $refreshed->isAcquired(), $expiring->isAcquired()]);
    same([false, false, true], [$renewed->isExpired(), $refreshed->isExpired(), $expiring->isExpired()]);
    held('renewed', 'refreshed');
    $expiring->release();

    new_lock()->forceRelease('renewed');
    throws(LockConflictedException::class, $renewed->refresh(...));
    $renewed->release();
});
done();
--EXPECT--
ok
