--TEST--
However an FPM request ends, its session is written under the lock, which is then free
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

Skip::unlessFpm();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$endings = [
    'return;' => '',
    'exit(1);' => '',
    'unset($handler);' => '',
    'fastcgi_finish_request();' => '',
    'throw new Exception("uncaught");' => 'Uncaught Exception',
    'ini_set("memory_limit", "8M"); str_repeat("x", 1 << 30);' => 'Allowed memory size',
    'set_time_limit(1); while (true);' => 'Maximum execution time',
    'register_shutdown_function(fn() => exit(1));' => '',
    '(new Fiber(fn() => str_repeat("x", 1 << 30)))->start();' => 'Allowed memory size',
];
$fpm = new Fpm(workers: 1, ini: $ini = session_ini());
on_back_ends(function () use ($endings, $fpm, $ini): void {
    $seen = Scratch::file('seen');
    $witness = '$witness = new SLock(' . var_export(Backend::dsn(), true) . ', prefix: "' . Backend::prefix() . '");';
    $handler = 'new SLock\Testing\PlainHandler(fn($method) => $method === "write" && file_put_contents("' . $seen . '", count($witness->locks())))';
    foreach ($endings as $ending => $message) {
        // PHP writes the session in a shutdown function, or else after the destructors.
        foreach (str_contains($ending, 'set_time_limit') ? [Backend::name() === 'shm'] : [true, false] as $atShutdown) {
            store($ini, 'n|i:1;');
            file_put_contents($seen, '');
            $output = $fpm->run($witness . wrap($handler, '', $atShutdown) . 'session_start(); $_SESSION["n"]++; ' . $ending)->finish();
            $message === '' ? same('', $output) : contains($message, $output);
            // The response can precede the request's end; the worker's next request cannot.
            $fpm->run('')->finish();
            same(['n|i:2;', '1'], [stored($ini), file_get_contents($seen)], "data and locks at the write after {$ending}");
            freed(lock_of());
        }
    }

    // After this, PHP calls no session handler at all.
    contains('Allowed memory size', $fpm->run(wrap() . 'session_start(); register_shutdown_function(fn() => str_repeat("x", 1 << 30));')->finish());
    $fpm->run('')->finish();
    freed(lock_of());
});
done();
--EXPECT--
ok
