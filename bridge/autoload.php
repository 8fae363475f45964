<?php

// Loads the bridges where Composer is not used.

declare(strict_types=1);

namespace SLock\Bridge;

spl_autoload_register(static function (string $class): void {
    $file = __DIR__ . '/src' . strtr(substr($class, strlen(__NAMESPACE__)), '\\', '/') . '.php';
    if (str_starts_with($class, __NAMESPACE__ . '\\') && is_file($file)) {
        require $file;
    }
});
