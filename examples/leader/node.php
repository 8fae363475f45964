<?php

// One of several processes, of which the one that holds the lock leads. Argument: the Redis DSN.

declare(strict_types=1);

namespace SLock\Examples\Leader;

use SLock\LostException;

/** Send the term with each write, so that a store can refuse a leader that was replaced and has not yet heard. */
function lead(int $term): never
{
    echo "leads in term {$term}\n";
    while (true) {
        usleep(50_000); // Stands for the work that only one process may do.
    }
}

// A leader that dies or is cut off is replaced within the ttl. onLost ends its work if it is still running.
$lock = new \SLock($argv[1], timeout: INF, ttl: 2, onLost: static fn(LostException $lost) => throw $lost);
while (true) {
    echo "stands by\n";
    try {
        $lock->synchronized('leader', static fn() => lead($lock->fence('leader')));
    } catch (LostException) {
        echo "steps down\n";
    }
}
