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

/** How many wait for locks under the test's prefix. */
function waiters(): int
{
    return count(array_merge(...array_column(new_lock()->locks(), 'waiters')));
}

/** The commit of each release that tests compare with. */
const RELEASES = ['0.1.0' => 'bfaf10a', '0.3.0' => 'baeb289'];

/** A new folder with the bridge of that release, from the checkout's history. Null without git or its commit. */
function bridge_of(string $release): ?string
{
    $folder = Scratch::dir();
    $export = new Process(['sh', '-c', 'git -C "$0" archive "$2" bridge | tar -x -C "$1"', dirname(__DIR__, 2), $folder, RELEASES[$release]]);

    return $export->wait() === 0 ? "{$folder}/bridge" : null;
}
