--TEST--
Readers that promote, and plain writers, lose no update between them
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unless(Backend::has('promotion'), Backend::name() . ' cannot promote');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$counter = Scratch::file('counter', '0');
$code = <<<'PHP'
    [, $counter, $role] = $argv;
    $lock = new_lock(timeout: 60);
    say('ready');
    hear();
    for ($added = 0; $added < 40;) {
        $role === 'writer' ? $lock->lock('counter') : $lock->lockShared('counter');
        $value = (int) file_get_contents($counter);
        usleep(100);
        try {
            // Mostly it doesn't wait, since a search for a cycle takes time.
            if ($lock->promote('counter', random_int(0, 20) === 0 ? 60 : 0)) {
                file_put_contents($counter, $value + 1);
                $added++;
                $lock->demote('counter');
                usleep(100);
                (int) file_get_contents($counter) === $value + 1 || say('a writer got in');
            }
        } catch (SLock\DeadlockException) {
            // Another reader is waiting to be promoted.
        }
        $lock->release('counter');
        usleep(random_int(0, 1000));
    }
    PHP;
$workers = array_map(static fn(string $role): Child => new Child($code, [$counter, $role]), ['reader', 'reader', 'reader', 'writer', 'writer']);
array_map(static fn(Child $worker) => $worker->expect('ready'), $workers);
array_map(static fn(Child $worker) => $worker->send(), $workers);
same(['', '', '', '', ''], array_map(static fn(Child $worker): string => $worker->finish(2 * PATIENCE), $workers));
same('200', file_get_contents($counter));
done();
--EXPECT--
ok
