--TEST--
Laravel: a killed holder's unrenewed lock is soon free, refresh() outruns slock.max_hold, and a full queue says so
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

use Illuminate\Contracts\Cache\LockTimeoutException;

require __DIR__ . '/support.php';

on_back_ends(function () {
    $holder = process('ini_set("slock.ttl", "2"); $lock = laravel(["renew" => false])->lock("killed", 600); say((int) ($lock->get() && $lock->refresh())); hear();');
    $holder->expect('1');
    $holder->kill();

    ini_set('slock.max_hold', '2');
    [$limited, $refreshed] = [laravel()->lock('limited', 600), laravel()->lock('refreshed', 600)];
    same([true, true], [$refreshed->get(), $limited->get()]);
    until('the limit ends the lock', fn() => [check($refreshed->refresh(), 'it is refreshed'), !$limited->isLocked()][1], interval: 0.1);
    same([false, false, true], [$limited->refresh(), $limited->release(), $refreshed->release()]);
    ini_restore('slock.max_hold');
    same(true, laravel()->lock('killed')->block(20, fn() => true));

    $other = new Peer();
    $other->lock('busy');
    ini_set('slock.max_waiters', '0');
    $thrown = takes(0.0, 10.0, fn() => throws(LockTimeoutException::class, fn() => laravel()->lock('busy')->block(20)));
    same(\SLock\QueueFullException::class, $thrown->getPrevious()::class);
    ini_restore('slock.max_waiters');
});
done();
--EXPECT--
ok
