--TEST--
Processes that take turns lose no update
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$counter = Scratch::file('counter', '0');
$code = <<<'PHP'
    $lock = new_lock(timeout: 60);
    say('ready');
    hear();
    for ($i = 0; $i < 50; $i++) {
        $lock->lock('counter');
        $value = (int) file_get_contents($argv[1]);
        usleep(100);
        file_put_contents($argv[1], $value + 1);
        $lock->release('counter');
    }
    PHP;
$workers = array_map(fn() => new Child($code, [$counter]), range(1, 4));
array_map(fn($worker) => $worker->expect('ready'), $workers);
array_map(fn($worker) => $worker->send(), $workers);
same(['', '', '', ''], array_map(fn($worker) => $worker->finish(), $workers));
same('200', file_get_contents($counter));
done();
--EXPECT--
ok
