<?php

declare(strict_types=1);

namespace SLock\Testing;

/**
 * For how long the machine has held this test up so far, by the kernel's accounts.
 *
 * That is the time for which its threads were ready to run and had no CPU, the host took the CPUs away, or the disk kept
 * tasks waiting. Time in which a process sleeps or computes is no part of it, so a slow lock gains nothing.
 */
final class Stalls
{
    /** Seconds in one tick of /proc/stat. */
    private const TICK = 0.01;

    /** @param array<string, float> $seconds By thread or other cause. */
    private function __construct(
        private readonly array $seconds,
    ) {}

    /** Of this process, the servers that the runner started for it, and their descendants. */
    public static function read(): self
    {
        $servers = array_map(intval(...), array_filter(explode(' ', (string) env('SLOCK_TEST_SERVERS'))));
        $seconds = ['host' => (int) (preg_split('/\s+/', self::file('/proc/stat'), 10)[8] ?? 0) * self::TICK];
        $seconds['disk'] = (int) (explode('total=', self::file('/proc/pressure/io'))[1] ?? 0) / 1e6;
        foreach (self::withDescendants([posix_getpid(), ...$servers]) as $pid) {
            $seconds += self::ofThreads($pid);
        }

        return new self($seconds);
    }

    /** The seconds for which one process has waited for a CPU since it started. */
    public static function of(int $pid): float
    {
        return array_sum(self::ofThreads($pid));
    }

    /** A thread that has ended in between adds nothing. */
    public function since(self $earlier): float
    {
        return array_sum(array_map(fn(string $cause): float => $this->seconds[$cause] - ($earlier->seconds[$cause] ?? 0.0), array_keys($this->seconds)));
    }

    /** @return array<string, float> */
    private static function ofThreads(int $pid): array
    {
        $seconds = [];
        foreach (glob("/proc/{$pid}/task/*/schedstat") ?: [] as $path) {
            $fields = explode(' ', self::file($path));
            $seconds += count($fields) === 3 ? [$path => (int) $fields[1] / 1e9] : [];
        }

        return $seconds;
    }

    /**
     * @param list<int> $pids
     * @return list<int>
     */
    private static function withDescendants(array $pids): array
    {
        $children = [];
        foreach (glob('/proc/[0-9]*', GLOB_NOSORT) ?: [] as $folder) {
            $parent = explode(' ', (string) strrchr(self::file("{$folder}/stat"), ')'), 4)[2] ?? 0;
            $children[(int) $parent][] = (int) basename($folder);
        }
        for ($next = 0; $next < count($pids); $next++) {
            array_push($pids, ...$children[$pids[$next]] ?? []);
        }

        return $pids;
    }

    /** Empty if its process has ended, or this kernel lacks it. */
    private static function file(string $path): string
    {
        return (string) quietly(static fn(): string|false => file_get_contents($path));
    }
}
