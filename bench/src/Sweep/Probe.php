<?php

declare(strict_types=1);

namespace SLock\Bench\Sweep;

use SLock\Bench\Measure\Worker;
use SLock\UnsupportedException;

use function SLock\Testing\now;

/** In a process of its own: holds a number of names, and times each operation meanwhile. */
final class Probe
{
    private const SLICE = 0.004;
    private const SLICES = 5;

    /** Reports each operation's seconds on a line, and then an empty report. */
    public static function run(string $api, string $dsn, int $count, int $length): void
    {
        $run = bin2hex(random_bytes(3));
        $name = static fn(int $number): string => str_pad("{$run}:{$number}", $length, 'x', STR_PAD_LEFT);
        $held = array_map($name, range(1, $count));
        $plan = Operations::of($api, str_contains($dsn, ' ') ? explode(' ', $dsn) : $dsn, $held, $name(0), $name(-1));
        foreach ($plan as $label => $operation) {
            try {
                $seconds = str_contains($label, ', once') ? self::elapsed($operation, 1) : self::best($operation);
            } catch (UnsupportedException) {
                continue;
            }
            Worker::report([str_replace(', once', '', $label) => str_contains($label, 'per name') ? $seconds / $count : $seconds]);
        }
        Worker::report([]);
    }

    /** The best of several slices, which leaves out pauses that are not the operation's own. */
    private static function best(\Closure $operation): float
    {
        $repeats = 1;
        while (($best = self::elapsed($operation, $repeats)) < self::SLICE) {
            $repeats *= 2;
        }
        for ($slice = 1; $slice < self::SLICES && $best < 0.5; $slice++) {
            $best = min($best, self::elapsed($operation, $repeats));
        }

        return $best / $repeats;
    }

    private static function elapsed(\Closure $operation, int $repeats): float
    {
        $start = now();
        for (; $repeats > 0; $repeats--) {
            $operation();
        }

        return now() - $start;
    }
}
