<?php

declare(strict_types=1);

namespace SLock\Bench;

use SLock\Testing\Options;

require __DIR__ . '/../harness/autoload.php';
require __DIR__ . '/autoload.php';

Options::main(Command::usage(), Command::main(...));
