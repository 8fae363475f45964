<?php

// Loads the bridge, this application, and Debian's Symfony unless SYMFONY_AUTOLOAD names the autoloader of another.

declare(strict_types=1);

namespace App;

require_once __DIR__ . '/../../../bridge/autoload.php';

// Debian's Symfony serves every PHP under test, including those that deprecate what it does.
error_reporting(E_ALL & ~E_DEPRECATED);
set_include_path(get_include_path() . ':/usr/share/php');
if (getenv('SYMFONY_AUTOLOAD')) {
    require_once getenv('SYMFONY_AUTOLOAD');
} else {
    require_once 'Symfony/Bundle/FrameworkBundle/autoload.php';
    require_once 'Doctrine/DBAL/autoload.php';
    foreach (['Console', 'Lock', 'Messenger', 'RateLimiter', 'Semaphore', 'Yaml'] as $component) {
        require_once "Symfony/Component/{$component}/autoload.php";
    }
}

spl_autoload_register(static function (string $class): void {
    $file = __DIR__ . '/src/' . substr($class, strlen('App\\')) . '.php';
    if (str_starts_with($class, 'App\\') && is_file($file)) {
        require $file;
    }
});
