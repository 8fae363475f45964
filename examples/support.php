<?php

// The examples' launchers start their own servers and processes with the harness.

declare(strict_types=1);

namespace SLock\Examples;

use SLock\Testing\Php;
use SLock\Testing\Process;

require_once __DIR__ . '/../harness/autoload.php';

/** Starts a PHP script with the extension loaded, on a table of its own. */
function start(string $script, string ...$arguments): Process
{
    return new Process([...Php::command(), $script, ...array_values($arguments)]);
}
