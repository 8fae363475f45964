<?php

declare(strict_types=1);

namespace SLock\Testing;

/** Reads the gauges of one name pattern, on whichever back end. */
final class Gauges
{
    /** @return array{int, int} Holders and waiters. */
    public static function of(string $pattern): array
    {
        $counts = array_column(\SLock::stats(), $pattern);

        return [(int) array_sum(array_column($counts, 'holders')), (int) array_sum(array_column($counts, 'waiters'))];
    }

    /** Of all patterns. */
    public static function waiters(): int
    {
        return (int) array_sum(array_column(array_merge(...array_map(array_values(...), array_values(\SLock::stats()))), 'waiters'));
    }

    public static function oldestHold(string $pattern): float
    {
        return max([0.0, ...array_column(array_column(\SLock::stats(), $pattern), 'oldest_hold')]);
    }

    public static function await(string $pattern, int $holders, int $waiters): void
    {
        until("{$pattern} has {$holders} holders and {$waiters} waiters", static fn(): bool => self::of($pattern) === [$holders, $waiters]);
    }
}
