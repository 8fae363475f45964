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
    private const PASSES = 5;

    /** An operation that takes this many seconds is timed in one pass only. */
    private const SLOW = 0.3;

    /** Reports each timing in seconds on a line, and then an empty report. */
    public static function run(string $api, string $dsn, int $count, int $length): void
    {
        $run = random_int(0, 99_999);
        $name = static fn(int $number): string => str_pad(sprintf('job:%05d:%05d', $run, $number), $length, 'x', STR_PAD_LEFT);
        $held = array_map($name, range(1, $count));
        $plan = Operations::of($api, str_contains($dsn, ' ') ? explode(' ', $dsn) : $dsn, $held, $name(0), $name($count + 1));
        $once = array_filter($plan, static fn(string $label): bool => str_ends_with($label, ', once'), ARRAY_FILTER_USE_KEY);

        self::time(array_slice($once, 0, 1), $count, 0.0);
        // Each operation's timings lie apart, so that a busy moment of the machine spoils only one.
        for ($pass = 0, $quick = array_diff_key($plan, $once); $pass < self::PASSES; $pass++) {
            $quick = self::time($quick, $count, self::SLICE);
        }
        self::time(array_slice($once, 1), $count, 0.0);
        Worker::report([]);
    }

    /**
     * Repeats each operation until it fills the slice.
     *
     * @param array<string, \Closure> $operations
     * @return array<string, \Closure> Those worth timing again.
     */
    private static function time(array $operations, int $count, float $slice): array
    {
        $quick = [];
        foreach ($operations as $label => $operation) {
            [$repeats, $seconds] = [1, 0.0];
            try {
                while (($seconds = self::elapsed($operation, $repeats)) < $slice) {
                    $repeats *= 2;
                }
            } catch (UnsupportedException) {
                continue;
            }
            Worker::report([str_replace(', once', '', $label) => $seconds / $repeats / (str_contains($label, 'per name') ? $count : 1)]);
            $quick += $seconds < self::SLOW ? [$label => $operation] : [];
        }

        return $quick;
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
