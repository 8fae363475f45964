<?php

declare(strict_types=1);

namespace SLock\Torture;

/** What the kernel says about processes. */
final class Proc
{
    /** The status of a forked child that has ended; null if it runs on. */
    public static function wait(int $pid, int $flags = 0): ?int
    {
        $status = 0;

        /** @mago-expect analysis:mixed-assignment */
        return pcntl_waitpid($pid, $status, $flags) === $pid ? (int) $status : null;
    }

    /** @return list<int> */
    public static function children(int $parent): array
    {
        $listed = @file_get_contents("/proc/{$parent}/task/{$parent}/children");
        if ($listed !== false) {
            return array_values(array_filter(array_map(intval(...), explode(' ', $listed))));
        }
        // That file is an option of the kernel.
        $pids = array_map(static fn(string $path): int => (int) basename($path), glob('/proc/[0-9]*') ?: []);

        return array_values(array_filter($pids, static fn(int $pid): bool => self::status($pid, 'PPid') === $parent));
    }

    /** A number from the process's status file; null if the process has gone. */
    public static function status(int $pid, string $field): ?int
    {
        $match = [];

        return preg_match("/^{$field}:\\s+(\\d+)/m", (string) @file_get_contents("/proc/{$pid}/status"), $match) === 1 ? (int) $match[1] : null;
    }

    public static function descriptors(int $pid): int
    {
        return count(glob("/proc/{$pid}/fd/*") ?: []);
    }
}
