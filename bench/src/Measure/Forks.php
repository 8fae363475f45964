<?php

declare(strict_types=1);

namespace SLock\Bench\Measure;

use SLock\Bench\Metric;

/** Runs competing workers. They are forks, as FPM's are, so that they share APCu. */
final class Forks
{
    /**
     * @param \Closure(int, \Closure(): int): array{holds: int, waits: list<int>} $work Is given its number, and a call that waits for
     *     the start and returns the deadline. Times are in nanoseconds.
     */
    public static function race(int $workers, float $seconds, \Closure $work): void
    {
        $channels = array_map(static fn(int $number): mixed => self::fork($number, $work), range(1, $workers));
        array_map(self::receive(...), $channels);
        // All sleep until one instant, so that the first to be told cannot keep the rest from being told.
        $start = (int) hrtime(true) + 10_000_000 + ($workers * 100_000);
        self::tell($channels, [$start, $start + (int) ($seconds * 1e9)]);
        /** @var non-empty-list<array{holds: int, waits: list<int>}> $outcomes */
        $outcomes = array_map(self::receive(...), $channels);
        $holds = array_column($outcomes, 'holds');
        $waits = array_merge(...array_column($outcomes, 'waits'));
        sort($waits);
        $figures = [Metric::Rate->value => array_sum($holds) / $seconds];
        if ($waits !== []) {
            $figures[Metric::P99->value] = $waits[(int) (count($waits) * 0.99)] / 1e9;
            $figures[Metric::Worst->value] = max($waits) / 1e9;
        }
        $figures[Metric::Share->value] = (float) (min($holds) / max(1, ...$holds));
        Worker::report($figures);
    }

    /**
     * Forks a process that does the work and stays until end(): PHP's shutdown would take the processor from the others.
     *
     * @param \Closure(): void $work
     */
    public static function start(\Closure $work): int
    {
        $pid = pcntl_fork();
        if ($pid === 0) {
            $work();
            sleep(600);
            exit();
        }

        return $pid > 0 ? $pid : throw new \RuntimeException('Cannot fork.');
    }

    /** @param array<int> $pids */
    public static function end(array $pids): void
    {
        array_map(static fn(int $pid): bool => posix_kill($pid, SIGKILL), $pids);
        foreach ($pids as $pid) {
            $status = 0;
            /** @mago-expect analysis:mixed-assignment */
            pcntl_waitpid($pid, $status);
        }
    }

    /**
     * @param \Closure(int, \Closure(): int): array{holds: int, waits: list<int>} $work
     * @return resource
     */
    private static function fork(int $number, \Closure $work): mixed
    {
        [$leader, $worker] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0) ?: throw new \RuntimeException('Out of descriptors.');
        self::start(static fn() => self::tell([$worker], $work($number, static function () use ($worker): int {
            self::tell([$worker], []);
            /** @var array{int, int} $times */
            $times = self::receive($worker);
            usleep(max(0, intdiv($times[0] - (int) hrtime(true), 1000)));

            return $times[1];
        })));

        return $leader;
    }

    /**
     * @param list<resource> $channels
     * @param array<mixed> $message
     */
    private static function tell(array $channels, array $message): void
    {
        foreach ($channels as $channel) {
            fwrite($channel, json_encode($message, JSON_THROW_ON_ERROR) . "\n");
        }
    }

    /** @param resource $channel */
    private static function receive(mixed $channel): mixed
    {
        return json_decode(fgets($channel) ?: throw new \RuntimeException('A worker died or hung.'), flags: JSON_THROW_ON_ERROR);
    }
}
