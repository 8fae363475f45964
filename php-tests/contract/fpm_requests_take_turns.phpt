--TEST--
Two simultaneous FPM requests that lock 123 and sleep take one and two sleeps
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessFpm();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$fpm = new Fpm(workers: 2);
$code = <<<'PHP'
    $lock = new_lock();
    $lock->lock(123);
    say(now());
    usleep(400_000);
    say(now());
    PHP;
$watch = new Stopwatch();
$turns = array_map(fn($request) => [(float) $request->read(), (float) $request->read()], [$fpm->run($code), $fpm->run($code)]);
sort($turns);
[[, $firstOut], [$secondIn, $secondOut]] = $turns;
check($firstOut <= $secondIn, 'the second enters after the first has left');
$watch->lasted(0.4, 0.79, $firstOut - $watch->started);
$watch->lasted(0.4, 0.79, $secondOut - $firstOut);
done();
--EXPECT--
ok
