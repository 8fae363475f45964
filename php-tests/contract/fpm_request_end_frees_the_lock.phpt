--TEST--
However an FPM request ends, its locks are free and the worker lives on
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessFpm();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$endings = [
    'return;' => '',
    'exit(1);' => '',
    'throw new Exception("uncaught");' => 'Uncaught Exception',
    'ini_set("memory_limit", "8M"); for ($all = []; ; $all[] = str_repeat("x", 1000));' => 'Allowed memory size',
    'set_time_limit(1); while (true);' => 'Maximum execution time',
    '$lock->synchronized("b", fn() => exit(1));' => '',
    '$lock->synchronized("b", fn() => str_repeat("x", 1 << 30));' => 'Allowed memory size',
    '$fiber = new Fiber(fn() => $lock->synchronized("b", Fiber::suspend(...))); $fiber->start();' => '',
    '(new Fiber(fn() => $lock->synchronized("b", fn() => str_repeat("x", 1 << 30))))->start();' => 'Allowed memory size',
    'register_shutdown_function(fn() => $lock->lock("b")); str_repeat("x", 1 << 30);' => 'Allowed memory size',
    'ob_start(function ($out) use ($lock) { $lock->lock("b"); return $out; });' => '',
];
$fpm = new Fpm(workers: 1);
$worker = $fpm->run('say(getmypid());')->read();
foreach ($endings as $ending => $message) {
    $request = $fpm->run('$lock = new_lock(ttl: 60); $lock->lock("a", 0); say(getmypid()); ' . $ending);
    same($worker, $request->read(), "worker before {$ending}");
    $output = $request->finish();
    $message === '' ? same('', $output) : contains($message, $output);
    // The response can precede the sweep; the worker's next request cannot.
    same($worker, $fpm->run('say(getmypid());')->read(), "worker after {$ending}");
    // The request's end doesn't wait for a server's reply.
    new_lock()->synchronized(['a', 'b'], fn() => null, Backend::name() === 'shm' ? 0 : 2);
}
done();
--EXPECT--
ok
