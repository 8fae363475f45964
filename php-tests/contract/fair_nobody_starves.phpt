--TEST--
Workers that are never away get nearly equal turns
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
    for ($turns = 0, $end = INF; now() < $end; $turns++) {
        $lock->lock('a');
        $end = (float) file_get_contents($argv[1]);
        usleep(1000);
        $lock->release('a');
    }
    say($turns);
    PHP;
$lock = new_lock();
$lock->lock('a');
$end = Scratch::file('end');
$workers = array_map(fn() => new Child($code, [$end]), range(1, 4));
array_map(fn($worker) => Backend::awaitWaiter('a', $worker->pid), $workers);
file_put_contents($end, now() + 1);
$lock->release('a');
$turns = array_map(fn($worker) => (int) $worker->read(), $workers);
between(0.6, 1, min($turns) / max($turns), 'least over most of ' . implode(', ', $turns) . ':');
done();
--EXPECT--
ok
