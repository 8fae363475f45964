<?php

declare(strict_types=1);

// Laravel 8.83 serves every PHP under test, including those that deprecate what it does.
error_reporting(E_ALL & ~E_DEPRECATED);
set_include_path(get_include_path() . ':/usr/share/php');

require_once getenv('LARAVEL_AUTOLOAD') ?: 'Illuminate/autoload.php';
require_once (getenv('SLOCK_TEST_BRIDGE') ?: __DIR__ . '/../../../bridge') . '/autoload.php';

spl_autoload_register(static function (string $class): void {
    if (str_starts_with($class, 'App\\')) {
        require __DIR__ . '/' . substr($class, strlen('App\\')) . '.php';
    }
});
