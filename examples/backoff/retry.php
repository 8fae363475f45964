<?php

// Tries a busy name a few times. lock() is fairer and wakes sooner: use this when there is other work to do between tries.

declare(strict_types=1);

namespace SLock\Examples\Backoff;

/** The pause doubles up to a second, with jitter so that competitors do not return together. */
function try_with_backoff(\SLock $lock, string $name, int $tries): bool
{
    for ($try = 1, $ceiling = 20; !$lock->tryLock($name); $try++, $ceiling = min(2 * $ceiling, 1000)) {
        if ($try === $tries) {
            return false;
        }
        /** @var positive-int $milliseconds */
        $milliseconds = random_int($ceiling >> 1, $ceiling);
        echo "try {$try}: busy, pausing {$milliseconds} ms\n";
        usleep($milliseconds * 1000);
    }

    return true;
}

$lock = new \SLock();
echo try_with_backoff($lock, 'import', (int) $argv[1]) ? "got the lock\n" : "gave up\n";
