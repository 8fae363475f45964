<?php

declare(strict_types=1);

namespace SLock\Testing;

/** The smallest event loop for Fibers. Pass Loop::sleep(...) as $sleep. */
final class Loop
{
    public static function sleep(float $seconds): void
    {
        \Fiber::suspend(now() + $seconds);
    }

    /** Runs each task in a fiber until all have ended. */
    public static function run(callable ...$tasks): void
    {
        $fibers = array_map(static fn(callable $task): \Fiber => new \Fiber($task), $tasks);
        $due = array_fill_keys(array_keys($fibers), 0.0);
        while ($due !== []) {
            $next = (int) array_search(min($due), $due, true);
            $pause = $due[$next] - now();
            // Even usleep(0) gives up the CPU, which makes a crowd of polling tasks crawl on a busy machine.
            if ($pause > 0) {
                usleep((int) ceil($pause * 1e6));
            }
            $fiber = $fibers[$next];
            $due[$next] = $fiber->isStarted() ? $fiber->resume() : $fiber->start();
            if ($fiber->isTerminated()) {
                unset($due[$next]);
            }
        }
    }
}
