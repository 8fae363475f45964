--TEST--
Workers that are never away get nearly equal turns
--CONFLICTS--
# There a waiter that gets no CPU for 20 ms looks stopped, and is passed over.
shm
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unless(Backend::has('fairness'), Backend::name() . ' promises no order');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$code = <<<'PHP'
    $lock = new_lock(timeout: 20);
    while ($lock->lock('a') && strlen(file_get_contents($argv[1])) < 100) {
        file_put_contents($argv[1], $argv[2], FILE_APPEND);
        // The last holder may have had no CPU to ask again yet.
        SLock\Testing\until('the others wait', fn() => count($lock->inspect('a')['waiters']) === 3);
        usleep(1000);
        $lock->release('a');
    }
    PHP;
$history = Scratch::file('history');
$workers = array_map(fn($number) => new Child($code, [$history, $number]), range(1, 4));
array_map(fn($worker) => same('', $worker->finish()), $workers);
$turns = count_chars(file_get_contents($history), 1);
same(4, count($turns), 'workers that had a turn');
between(0.6, 1, min($turns) / max($turns), 'least over most of ' . implode(', ', $turns) . ':');
done();
--EXPECT--
ok
