<?php

declare(strict_types=1);

namespace SLock\Command;

/**
 * What happened to one name pattern between two readings of the statistics.
 *
 * @phpstan-import-type Counts from \SLock
 * @phpstan-import-type Times from \SLock
 */
final class Activity
{
    public readonly float $acquiredPerSecond;
    public readonly float $contendedShare;

    /** Timeouts, deadlocks and losses. */
    public readonly int $failed;

    /** Seconds waited per second, which is the mean number of waiters. A wait counts once it has ended. */
    public readonly float $waiting;

    /** The bound of the histogram bucket in which the 99th percentile falls. */
    public readonly ?float $waitP99;

    public readonly ?float $holdMean;

    /**
     * @param Counts|null $before
     * @param Counts $after
     */
    private function __construct(
        public readonly string $backend,
        public readonly string $name,
        ?array $before,
        array $after,
        float $seconds,
    ) {
        $acquired = $after['acquired'] - ($before['acquired'] ?? 0);
        $holds = $after['hold']['count'] - ($before['hold']['count'] ?? 0);
        $this->acquiredPerSecond = $acquired / $seconds;
        $this->contendedShare = min(1.0, ($after['contended'] - ($before['contended'] ?? 0)) / max(1, $acquired));
        $this->failed = self::failures($after) - ($before === null ? 0 : self::failures($before));
        $this->waiting = ($after['wait']['sum'] - ($before['wait']['sum'] ?? 0.0)) / $seconds;
        $this->waitP99 = self::p99($before['wait'] ?? null, $after['wait']);
        $this->holdMean = $holds > 0 ? ($after['hold']['sum'] - ($before['hold']['sum'] ?? 0.0)) / $holds : null;
    }

    /**
     * @param array<string, array<array-key, Counts>> $before
     * @param array<string, array<array-key, Counts>> $after
     * @return list<self> The patterns in use, hottest first.
     */
    public static function between(array $before, array $after, float $seconds): array
    {
        $all = [];
        foreach ($after as $backend => $patterns) {
            foreach ($patterns as $name => $counts) {
                $earlier = $before[$backend][$name] ?? null;
                if ($earlier !== $counts) {
                    // Counts fall only when the file is new, or a pattern lost its row.
                    $restarted = $counts['acquired'] < ($earlier['acquired'] ?? 0);
                    $all[] = new self($backend, (string) $name, $restarted ? null : $earlier, $counts, $seconds);
                }
            }
        }
        usort($all, static fn(self $a, self $b): int => $b->waiting <=> $a->waiting ?: $b->acquiredPerSecond <=> $a->acquiredPerSecond);

        return $all;
    }

    /** @param Counts $counts */
    private static function failures(array $counts): int
    {
        return $counts['timed_out'] + $counts['queue_full'] + $counts['deadlocks'] + $counts['lost'];
    }

    /**
     * @param Times|null $before
     * @param Times $after
     */
    private static function p99(?array $before, array $after): ?float
    {
        $waits = $after['count'] - ($before['count'] ?? 0);
        foreach ($waits > 0 ? $after['buckets'] : [] as $bound => $count) {
            if (($count - ($before['buckets'][$bound] ?? 0)) >= (0.99 * $waits)) {
                return min(is_numeric($bound) ? (float) $bound : INF, $after['max']);
            }
        }

        return null;
    }
}
