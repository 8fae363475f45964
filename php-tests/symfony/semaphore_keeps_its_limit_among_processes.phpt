--TEST--
Symfony: processes that race for a semaphore never exceed its limit
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

on_back_ends(static function (): void {
    $file = Scratch::file('inside', '0');
    $code = <<<'PHP'
        $add = function (int $weight) use ($argv): int {
            return new_lock()->synchronized('counter', function () use ($argv, $weight): int {
                file_put_contents($argv[1], $inside = (int) file_get_contents($argv[1]) + $weight);

                return $inside;
            }, 30);
        };
        $most = 0;
        say('ready');
        hear();
        for ($turn = 0; $turn < 25; $turn++) {
            $semaphore = semaphores()->createSemaphore('pool', 5, (int) $argv[2]);
            while (!$semaphore->acquire()) {
                usleep(200);
            }
            $most = max($most, $add((int) $argv[2]));
            usleep(500);
            $add(-(int) $argv[2]);
            $semaphore->release();
        }
        echo $most;
        PHP;
    $workers = array_map(static fn(string $weight): Child => process($code, $file, $weight), ['1', '2', '3', '3', '4']);
    array_map(static fn(Child $worker) => $worker->expect('ready'), $workers);
    array_map(static fn(Child $worker) => $worker->send(), $workers);
    foreach ($workers as $worker) {
        between(1, 5, (int) $worker->finish(), 'the most weight inside');
    }
    free('semaphore:pool');
});
done();
--EXPECT--
ok
