<?php

declare(strict_types=1);

namespace App;

use Symfony\Bundle\FrameworkBundle\Console\Application;
use Symfony\Component\Console\Command\LockableTrait;

require __DIR__ . '/autoload.php';

if (getenv('APP_LOADS_TRAIT_EARLY')) {
    trait_exists(LockableTrait::class);
}
$kernel = new Kernel('prod', (bool) getenv('APP_DEBUG'));
$kernel->boot();
$application = new Application($kernel);
$application->addCommands([new ImportCommand('app:not-a-service')]);
$application->run();
