<?php

declare(strict_types=1);

namespace SLock\Testing;

spl_autoload_register(static function (string $class): void {
    $file = __DIR__ . '/' . substr($class, strlen(__NAMESPACE__) + 1) . '.php';
    if (str_starts_with($class, __NAMESPACE__ . '\\') && is_file($file)) {
        require $file;
    }
});

require_once __DIR__ . '/assertions.php';
require_once __DIR__ . '/functions.php';
