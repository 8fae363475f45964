--TEST--
Busy locking in a consistent order raises no alarm
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$code = <<<'PHP'
    $lock = new_lock(timeout: 60);
    mt_srand((int) $argv[1]);
    for ($end = now() + 1.5, $rounds = 0; now() < $end; $rounds++) {
        foreach (array_rand(range(0, 4), mt_rand(2, 3)) as $name) {
            SLock\Testing\Backend::has('shared') && mt_rand(0, 2) === 0 ? $lock->lockShared($name) : $lock->lock($name);
        }
        // Some holds outlast the delay after which waiters look for a cycle.
        usleep(mt_rand(0, 30) === 0 ? 120_000 : mt_rand(0, 2000));
        $lock->clean();
    }
    say($rounds > 0 ? 'finished' : 'never ran');
    PHP;
$workers = array_map(fn($seed) => new Child($code, [$seed]), range(1, 6));
array_map(fn($worker) => same("finished\n", $worker->finish()), $workers);
done();
--EXPECT--
ok
