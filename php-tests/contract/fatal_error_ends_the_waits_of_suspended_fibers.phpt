--TEST--
A fiber that a fatal error leaves waiting is never granted the lock in the worker's later life
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessFpm();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock();
$lock->lock('a');
$fpm = new Fpm(1);
$request = $fpm->run(<<<'PHP'
    $lock = new_lock(sleep: Fiber::suspend(...));
    $fibers = [new Fiber(fn() => $lock->lock('a', INF)), new Fiber(fn() => $lock->lock('a', INF))];
    array_map(fn($fiber) => $fiber->start(), $fibers);
    for ($round = 0; $round < 20; $round++) {
        usleep(5000);
        array_map(fn($fiber) => $fiber->resume(), $fibers);
    }
    say(getmypid());
    ini_set('memory_limit', '16M');
    str_repeat('x', 32 << 20);
    PHP);
$worker = $request->read();
contains('Allowed memory size', $request->finish());
$lock->release('a');
$lock->release($lock->lock('a', 2));
same("{$worker}\n", $fpm->run('say(new_lock(sleep: fn() => usleep(1000))->synchronized("a", getmypid(...), 2));')->finish());
done();
--EXPECT--
ok
