--TEST--
Threads in two processes, which all first use the back end at once, lose no update
--SKIPIF--
<?php
require __DIR__ . '/../support/autoload.php';
SLock\Testing\Skip::unlessThreads();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$counter = Scratch::file('counter', '0');
$code = sprintf(<<<'PHP'
    say('ready');
    hear();
    $lock = new_lock(timeout: 60);
    for ($round = 0; $round < 50; $round++) {
        $lock->synchronized('counter', function () {
            $value = (int) file_get_contents(%1$s);
            usleep(50);
            file_put_contents(%1$s, $value + 1);
        });
    }
    PHP, var_export($counter, true));
$hosts = [new ThreadHost(), new ThreadHost()];
$requests = array_map(fn(int $index) => $hosts[$index % 2]->thread()->run($code), range(1, 8));
array_walk($requests, fn(Child $request) => $request->expect('ready'));
array_walk($requests, fn(Child $request) => $request->send());
array_walk($requests, fn(Child $request) => $request->expect('request ended', 120));
same('400', file_get_contents($counter));
array_walk($hosts, fn(ThreadHost $host) => $host->shutDown());
done();
--EXPECT--
ok
