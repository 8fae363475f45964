--TEST--
Waits that time out just as the lock is granted neither leak it nor claim it
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('postgres');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$server = new PostgreSql();
Backend::choose('postgresql', $server->dsn() . '?timeout=10');
$counter = Scratch::file('counter', '0');
$code = <<<'PHP'
    $lock = new_lock();
    $lock->lock('own' . getmypid());
    [$holds, $timeouts] = [0, 0];
    for ($end = now() + 20; ($holds < 100 || $timeouts < 100) && now() < $end;) {
        try {
            $lock->lock('a', random_int(500, 2500) / 1e6);
        } catch (SLock\TimeoutException) {
            $timeouts++;
            continue;
        }
        $count = (int) file_get_contents($argv[1]);
        usleep(random_int(500, 2500));
        file_put_contents($argv[1], $count + 1);
        $holds += (int) $lock->release('a');
        $timeouts += (int) (is_file("{$argv[1]}.done"));
    }
    touch("{$argv[1]}.done");
    say($holds);
    hear();
    PHP;
$workers = array_map(fn() => new Child($code, [$counter]), range(1, 3));
$holds = array_sum(array_map(fn($worker) => (int) $worker->read(), $workers));
same($holds, (int) file_get_contents($counter));
contains('due to lock timeout', $server->log());
free('a');
done();
--EXPECT--
ok
