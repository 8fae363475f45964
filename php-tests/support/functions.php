<?php

declare(strict_types=1);

namespace SLock\Testing;

/** Runs the test on each of these back ends, by default shm and Redis. */
function on_back_ends(callable $test, string ...$names): void
{
    foreach ($names ?: ['shm', 'redis'] as $name) {
        Backend::choose($name, Backend::start($name));
        $test();
    }
}

/** A new folder with the bridge of version 0.1.0, from the checkout's history. Null without git or that commit. */
function first_bridge(): ?string
{
    $folder = Scratch::dir();
    $export = new Process(['sh', '-c', 'git -C "$0" archive bfaf10a bridge | tar -x -C "$1"', dirname(__DIR__, 2), $folder]);

    return $export->wait() === 0 ? "{$folder}/bridge" : null;
}
