--TEST--
Laravel: a lock that one fiber took is asked about, handed on and released in another
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

on_back_ends(function () {
    $cache = laravel();
    [$released, $handedOn] = [$cache->lock('released'), $cache->lock('handed on')];
    $fiber = new \Fiber(fn() => \Fiber::suspend($released->get() && $handedOn->get()));
    same(true, $fiber->start());
    same([true, true, true], [$released->isOwnedByCurrentProcess(), $released->refresh(60), $released->release()]);
    same(true, $cache->restoreLock('handed on', $handedOn->owner())->release());
    free('released', 'handed on');

    // The next lock reuses the released one's locker, which must stay out of that one's reach.
    $next = $cache->lock('released');
    same([true, false, false], [$next->get(), $released->release(), $released->isOwnedByCurrentProcess()]);
    held('released');
});
done();
--EXPECT--
ok
