--TEST--
Laravel: when dropped locks fill their part of the table, the next one fails loudly and live locks go on
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

ini_set('slock.shm_size', '1M');
$cache = laravel(['dsn' => 'shm://' . Scratch::table()]);
$queued = 0;
throws(\SLock\BackendException::class, function () use ($cache, &$queued) {
    while ($cache->lock("unique:{$queued}")->get()) {
        $queued++;
    }
}, 'detached');
same([true, false], [$queued > 100, $cache->lock("unique:{$queued}")->isLocked()]);
same('ran', $cache->lock('live')->get(fn() => 'ran'));
$cache->flushLocks();
same([true, true], [$cache->lock('unique:0')->get(), $cache->lock('unique:0')->isLocked()]);
done();
--EXPECT--
ok
