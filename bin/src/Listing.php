<?php

declare(strict_types=1);

namespace SLock\Command;

/**
 * Holders and waiters, for people.
 *
 * @phpstan-import-type Holder from \SLock
 * @phpstan-import-type Lock from \SLock
 */
final class Listing
{
    /**
     * @param list<Lock> $locks
     * @return list<string>
     */
    public static function table(array $locks): array
    {
        $rows = [['NAME', 'STATE', 'PID', 'HOST', 'AGE', 'LEASE', 'TRACE', 'SCRIPT']];
        foreach ($locks as $lock) {
            foreach ($lock['holders'] as $holder) {
                $rows[] = self::row($lock['mutex'], $lock['mode'], $holder);
            }
            foreach ($lock['waiters'] as $waiter) {
                $rows[] = self::row($lock['mutex'], 'waiting', $waiter);
            }
        }

        return Text::table($rows, [2, 4, 5]);
    }

    /** @param Holder|null $holder */
    public static function holder(?array $holder): string
    {
        $pid = $holder['pid'] ?? null;
        $host = $holder['host'] ?? null;

        return $pid === null ? 'a detached hold or an unknown process' : "pid {$pid}" . ($host === null ? '' : " on {$host}");
    }

    /**
     * @param Holder $party
     * @return list<string>
     */
    private static function row(int|string $mutex, string $state, array $party): array
    {
        return [
            (string) $mutex,
            $state,
            (string) ($party['pid'] ?? '-'),
            $party['host'] ?? '-',
            Text::duration($party['age']),
            Text::duration($party['remaining']),
            $party['trace'] ?? '-',
            $party['script'] ?? '-',
        ];
    }
}
