--TEST--
Laravel: only the owner's restoreLock releases, whether or not the first process still runs
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

on_back_ends(function () {
    $cache = laravel();
    $requests = [
        '$lock = laravel()->lock("job", 30); $lock->get(); say($lock->owner());',
        '$lock = laravel()->lock("job", 30); $owner = $lock->owner(); $lock->block(1); say($owner);',
        '$lock = laravel()->lock("job", 30, "chosen"); $lock->get(); say("chosen");',
    ];
    foreach ($requests as $index => $code) {
        $request = process("{$code} hear();");
        $owner = $request->read();
        if ($index === 0) {
            same('', $request->finish());
        }
        same(false, $cache->restoreLock('job', 'stranger')->release());
        same(true, $cache->restoreLock('job', $owner)->refresh(60));
        between(50, 61, new_lock()->inspect('job')['holders'][0]['remaining'], 'lease');
        same(true, $cache->restoreLock('job', $owner)->release());
        free('job');
    }

    // The name has passed to someone else.
    $stale = $cache->lock('job', 30, 'stale');
    $owned = $stale->isOwnedByCurrentProcess(...);
    same([true, true, true], [$stale->get(), $owned(), $owned()]);
    new_lock()->forceRelease('job');
    $next = new Peer();
    $next->lock('job');
    same([false, false], [$owned(), $stale->release()]);
    same(true, $next->holds('job'));
}, 'shm', 'redis', 'redlock');
done();
--EXPECT--
ok
