<?php

// Loads the package where Composer is not used. Composer includes it too, since its own loader minds the case of a name.

declare(strict_types=1);

spl_autoload_register(static function (string $class): void {
    // Code that was written for the old class spells it `slock`.
    if (strtolower($class) === 'slock' && is_file(__DIR__ . '/polyfill/SLock.php')) {
        require __DIR__ . '/polyfill/SLock.php';

        return;
    }
    foreach (['SLock\\Bridge\\' => 'src', 'SLock\\' => 'polyfill'] as $namespace => $folder) {
        $file = __DIR__ . "/{$folder}/" . strtr(substr($class, strlen($namespace)), '\\', '/') . '.php';
        if (str_starts_with($class, $namespace) && is_file($file)) {
            require $file;

            return;
        }
    }
});
