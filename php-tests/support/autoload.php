<?php

declare(strict_types=1);

namespace SLock\Testing;

spl_autoload_register(static function (string $class): void {
    $file = __DIR__ . '/' . substr($class, strlen(__NAMESPACE__) + 1) . '.php';
    if (str_starts_with($class, __NAMESPACE__ . '\\') && is_file($file)) {
        require $file;
    }
});

// PHP without pcntl lacks the names of Linux's signals, though posix_kill() can send them.
$signals = ['SIGHUP' => 1, 'SIGINT' => 2, 'SIGKILL' => 9, 'SIGUSR2' => 12, 'SIGTERM' => 15, 'SIGCONT' => 18, 'SIGSTOP' => 19, 'SIGPROF' => 27];
array_walk($signals, static fn(int $number, string $name): bool => defined($name) || define($name, $number));
unset($signals);

require_once __DIR__ . '/assertions.php';
require_once __DIR__ . '/functions.php';

// run-tests.php hides a failure that a retry mends, so the runner gets a copy.
if (env('SLOCK_TEST_FAILURES') !== null && is_file(get_included_files()[0] . 't')) {
    register_shutdown_function(static function (): void {
        $copy = env('SLOCK_TEST_FAILURES') . '/' . md5(get_included_files()[0] . 't');
        $error = error_get_last();
        if ($error !== null && $error['type'] === E_ERROR) {
            file_put_contents($copy, "{$error['message']}\n");
        }
    });
}
