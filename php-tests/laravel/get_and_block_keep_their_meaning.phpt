--TEST--
Laravel: get and block return, throw and release as Laravel's own do
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

use Illuminate\Contracts\Cache\LockTimeoutException;

require __DIR__ . '/support.php';

on_back_ends(function () {
    $cache = laravel();
    $lock = $cache->lock('job', 30);
    same([true, false, false], [$lock->get(), $lock->get(), $cache->lock('job', 30)->get(fn() => 'ran')]);
    same(false, $cache->lock('job')->release());
    throws(LockTimeoutException::class, fn() => $cache->lock('job')->block(1));

    $waiter = process('say(laravel()->lock("job", 30)->block(30, fn() => "ran"));');
    Backend::awaitWaiter('job', $waiter->pid);
    same([true, false], [$lock->release(), $lock->release()]);
    same("ran\n", $waiter->finish());

    throws(\DomainException::class, fn() => $lock->get(fn() => throw new \DomainException()));
    same('bye', process('laravel()->lock("job")->get(fn() => exit("bye"));')->finish());
    freed('job');

    $other = new Peer();
    $other->lock('job');
    takes(0.2, 2.0, fn() => throws(LockTimeoutException::class, fn() => $lock->block(0.2)));
});
done();
--EXPECT--
ok
