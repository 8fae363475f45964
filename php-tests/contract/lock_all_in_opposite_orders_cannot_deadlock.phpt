--TEST--
Processes that list the same names in different orders all finish
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$code = <<<'PHP'
    $lock = new_lock(timeout: 60);
    $names = json_decode($argv[1]);
    say('ready');
    hear();
    for ($i = 0; $i < 30; $i++) {
        $lock->synchronized($names, fn() => usleep(200));
    }
    say('finished');
    PHP;
$lists = ['[9, 10, "9a"]', '["9a", "10", "9"]', '["10", 9]', '["9a", 10]'];
$workers = array_map(fn($list) => new Child($code, [$list]), $lists);
array_map(fn($worker) => $worker->expect('ready'), $workers);
array_map(fn($worker) => $worker->send(), $workers);
array_map(fn($worker) => $worker->expect('finished'), $workers);
free(9, 10, '9a');
done();
--EXPECT--
ok
