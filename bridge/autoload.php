<?php

// Loads the package where Composer is not used.

declare(strict_types=1);

spl_autoload_register(static function (string $class): void {
    foreach (['SLock\\Bridge\\' => 'src', 'SLock\\' => 'polyfill'] as $namespace => $folder) {
        $file = __DIR__ . "/{$folder}/" . strtr(substr($class, strlen($namespace)), '\\', '/') . '.php';
        if (str_starts_with($class, $namespace) && is_file($file)) {
            require $file;

            return;
        }
    }
});
