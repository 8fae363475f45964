<?php

declare(strict_types=1);

namespace SLock\Testing;

// A Child has already loaded its own copy of the harness.
if (function_exists('SLock\Testing\say')) {
    return;
}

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
