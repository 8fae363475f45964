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

ini_set('slock.ttl', '0.6');
on_back_ends(function () {
    $renewed = symfony()->createLock('renewed', 0.1);
    $refreshed = symfony(renew: false)->createLock('refreshed', 0.5);
    $expiring = symfony(renew: false)->createLock('expiring', 0.8);
    same([true, true, true], [$renewed->acquire(), $refreshed->acquire(), $expiring->acquire()]);
    $refreshed->refresh(30);
    takes(0.6, 3.0, fn() => (new Peer())->lock('expiring'));
    same([true, true, false], [$renewed->isAcquired(), $refreshed->isAcquired(), $expiring->isAcquired()]);
    same([false, false, true], [$renewed->isExpired(), $refreshed->isExpired(), $expiring->isExpired()]);
    held('renewed', 'refreshed');
    $expiring->release();

    new_lock()->forceRelease('renewed');
    throws(LockConflictedException::class, $renewed->refresh(...));
    $renewed->release();

    $killed = process('ini_set("slock.ttl", "0.6"); $lock = symfony(renew: false)->createLock("killed", 3600); say((int) $lock->acquire()); hear();');
    $killed->expect('1');
    $killed->kill();
    takes(0, 3.0, fn() => (new Peer())->lock('killed'));
});
done();
--EXPECT--
ok
