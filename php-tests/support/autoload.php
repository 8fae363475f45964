<?php

declare(strict_types=1);

namespace SLock\Testing;

require_once __DIR__ . '/../../harness/autoload.php';
require_once __DIR__ . '/functions.php';

if (!class_exists(\SLock::class)) {
    require __DIR__ . '/../../bridge/autoload.php';
}

spl_autoload_register(static function (string $class): void {
    $file = __DIR__ . '/' . substr($class, strlen(__NAMESPACE__) + 1) . '.php';
    if (str_starts_with($class, __NAMESPACE__ . '\\') && is_file($file)) {
        require $file;
    }
});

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
