--TEST--
Laravel: asking who owns a lock neither takes it, nor changes its time, nor stops its renewal
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

on_back_ends(function () {
    $cache = laravel();
    $lock = $cache->lock('job', 600);
    same([false, false, true], [$lock->isLocked(), $lock->isOwnedByCurrentProcess(), $lock->isOwnedBy(null)]);
    same([true, true, true, false], [$lock->get(), $lock->isLocked(), $lock->isOwnedByCurrentProcess(), $lock->isOwnedBy('')]);
    same(getmypid(), new_lock()->inspect('job')['holders'][0]['pid']);

    $owner = $lock->owner();
    $askers = array_map(fn() => process(<<<PHP
        \$lock = laravel()->restoreLock('job', '{$owner}');
        echo count(array_filter(range(1, 200), fn() => \$lock->isOwnedByCurrentProcess() && !\$lock->isOwnedBy('stranger')));
        PHP), [1, 2]);
    same(['200', '200'], array_map(fn(Child $asker) => $asker->finish(), $askers));
    between(500, 600, new_lock()->remainingDetached('job', $owner));
    same([true, false, false], [$lock->release(), $lock->isLocked(), $lock->isOwnedBy($owner)]);

    foreach (['', str_repeat('long', 2000), 7] as $odd) {
        same([true, false, true], [$cache->lock('job', 9, $odd)->get(), $cache->restoreLock('job', 'x')->release(), $cache->restoreLock('job', $odd)->release()]);
    }
});
done();
--EXPECT--
ok
