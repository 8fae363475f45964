--TEST--
A request that dies leaves neither its hold nor its fibers' waits in the worker's gauges
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessFpm();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::freshTable();
$lock = new_lock();
$lock->lock('job:1');
$fpm = new Fpm(1);
$request = $fpm->run(<<<'PHP'
    $lock = new_lock(sleep: Fiber::suspend(...));
    $lock->lock('job:2');
    $fibers = [new Fiber(fn() => $lock->lock('job:1', INF)), new Fiber(fn() => $lock->lock('job:1', INF))];
    array_map(fn($fiber) => $fiber->start(), $fibers);
    say(json_encode(SLock\Testing\Gauges::of('job:*')));
    ini_set('memory_limit', '16M');
    str_repeat('x', 32 << 20);
    PHP);
same('[2,2]', $request->read());
contains('Allowed memory size', $request->finish());
Gauges::await('job:*', 1, 0);
done();
--EXPECT--
ok
