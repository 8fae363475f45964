--TEST--
Processes that race for a hashed file, which each release removes, lose no update
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::choose('flock', 'flock://' . Scratch::dir());
// In memory, because a disk would make each hold long, and the races between holds rare.
$counter = Scratch::table();
file_put_contents($counter, '0');
$code = <<<'PHP'
    $lock = new_lock();
    for ($done = 0; $done < 300;) {
        if ($lock->tryLockShared('odd name')) {
            file_get_contents($argv[1]) === '' && say('read during a write');
            $lock->release('odd name');
        }
        if ($lock->tryLock('odd name')) {
            file_put_contents($argv[1], (int) file_get_contents($argv[1]) + 1);
            $done++;
            $lock->release('odd name');
        }
    }
    PHP;
$workers = array_map(fn() => new Child($code, [$counter]), range(1, 4));
array_map(fn($worker) => same('', $worker->finish()), $workers);
same('1200', file_get_contents($counter));
done();
--EXPECT--
ok
