<?php

declare(strict_types=1);

namespace SLock\Bench;

require __DIR__ . '/../harness/autoload.php';
require __DIR__ . '/autoload.php';

exit(Command::main(array_slice($argv ?? [], 1)));
