--TEST--
Competing processes never exceed a semaphore's limit
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::needs('limit');
same(true, briefly(new_lock())->tryLockShared('pool', 2));
$code = <<<'PHP'
    $lock = new_lock(timeout: 60);
    say('ready');
    hear();
    for ($i = 0; $i < 30; $i++) {
        $lock->lockShared('pool', limit: 2);
        file_put_contents($argv[1], '+', FILE_APPEND);
        SLock\Testing\until('two have been inside together', fn() => str_contains(file_get_contents($argv[1]), '++'));
        usleep(1000);
        file_put_contents($argv[1], '-', FILE_APPEND);
        $lock->release('pool');
    }
    PHP;
$history = Scratch::file('history');
$workers = array_map(fn() => new Child($code, [$history]), range(1, 5));
array_map(fn($worker) => $worker->expect('ready'), $workers);
array_map(fn($worker) => $worker->send(), $workers);
array_map(fn($worker) => same('', $worker->finish()), $workers);
[$inside, $most] = [0, 0];
foreach (str_split(file_get_contents($history)) as $step) {
    $inside += $step === '+' ? 1 : -1;
    $most = max($most, $inside);
}
same(2, $most);
done();
--EXPECT--
ok
