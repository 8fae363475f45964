<?php

// Returns the application whose configuration and storage are in $base.

declare(strict_types=1);

use Illuminate\Contracts;
use Illuminate\Foundation;

require __DIR__ . '/autoload.php';

$app = new Foundation\Application($base);
$app->singleton(Contracts\Http\Kernel::class, Foundation\Http\Kernel::class);
$app->singleton(Contracts\Console\Kernel::class, App\ConsoleKernel::class);
$app->singleton(Contracts\Debug\ExceptionHandler::class, Foundation\Exceptions\Handler::class);

return $app;
