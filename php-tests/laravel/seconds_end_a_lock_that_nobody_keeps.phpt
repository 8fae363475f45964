--TEST--
Laravel: a lock is renewed while its object lives, and otherwise ends after its seconds
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

on_back_ends(function () {
    $kept = laravel()->lock('kept', 1);
    $refreshed = laravel(['renew' => false])->lock('refreshed', 1);
    $unrenewed = laravel(['renew' => false])->lock('unrenewed', 1);
    $peer = new Peer();
    same([true, true], [$kept->get(), $refreshed->get() && $refreshed->refresh(30)]);
    takes(0.8, 3.0, function () use ($unrenewed, $peer) {
        same([true, true], [$unrenewed->get(), laravel()->lock('dropped', 1)->get()]);
        $peer->lockAll(['dropped', 'unrenewed']);
    });
    held('kept', 'refreshed');
    same([false, false, true], [$unrenewed->refresh(), $unrenewed->release(), $refreshed->release()]);
    unset($kept);
    freed('kept');
});
done();
--EXPECT--
ok
