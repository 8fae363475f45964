--TEST--
Symfony: blocking writers and readers queue on the back end and get the lock at its release
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

on_back_ends(function () {
    foreach (['acquire', 'acquireRead'] as $method) {
        $lock = symfony()->createLock('job');
        $lock->acquire();
        $waiter = process('$lock = symfony()->createLock("job"); say((int) $lock->{$argv[1]}(true));', $method);
        Backend::awaitWaiter('job', $waiter->pid);
        $lock->release();
        same("1\n", $waiter->finish());
    }
});
done();
--EXPECT--
ok
