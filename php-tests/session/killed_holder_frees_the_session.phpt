--TEST--
The next request gets the session of a process that was killed
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

on_back_ends(function (): void {
    store($ini = session_ini(['slock.ttl' => LEASE]), 'n|i:1;');
    $holder = new Child(wrap() . 'session_start(); $_SESSION["n"] = 9; say("started"); hear();', ini: $ini);
    $holder->expect('started');
    $waiter = new Child(wrap(arguments: 'timeout: 30') . 'session_start(); $_SESSION["n"]++;', ini: $ini);
    Backend::awaitWaiter(lock_of(), $waiter->pid);
    $holder->kill();
    same(['', 'n|i:2;'], [$waiter->finish(), stored($ini)]);
});
done();
--EXPECT--
ok
