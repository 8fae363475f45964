<?php

declare(strict_types=1);

namespace SLock\Bridge\Doctor;

/**
 * One process's word on where it locks. The extension publishes it as the address of a Unix socket.
 *
 * @internal
 */
final class Announcement
{
    private const LINE = '/ @slock1,(\d+),\w+,(ini|new),(\w+),(\w+),([^,\n]*),(.*)$/m';

    /** @param string $process Tells it from a process with the same pid in another container. */
    private function __construct(
        public readonly string $process,
        public readonly int $pid,
        public readonly bool $isFromSettings,
        public readonly string $place,
        public readonly string $application,
        public readonly string $prefix,
        public readonly string $dsn,
    ) {}

    /** @return ?list<self> Those in each network namespace that has a process in sight. Null if /proc can't be read. */
    public static function all(): ?array
    {
        $networks = [];
        foreach (['/proc/self', ...@glob('/proc/[0-9]*', GLOB_NOSORT) ?: []] as $process) {
            $network = @fileinode("{$process}/net/unix");
            if ($network !== false && ($networks[$network] ?? false) === false) {
                $networks[$network] = @file_get_contents("{$process}/net/unix");
            }
        }
        $all = [];
        foreach (array_filter($networks) as $network => $sockets) {
            $lines = [];
            preg_match_all(self::LINE, $sockets, $lines, PREG_SET_ORDER);
            foreach ($lines as [, $pid, $origin, $place, $application, $prefix, $dsn]) {
                $all[] = new self("{$network}:{$pid}", (int) $pid, $origin === 'ini', $place, $application, self::text($prefix), self::ascii($dsn));
            }
        }

        return array_filter($networks) === [] ? null : $all;
    }

    /** A prefix that was cut, or that is not UTF-8, stays encoded where it must. */
    private static function text(string $encoded): string
    {
        return preg_match('//u', rawurldecode($encoded)) === 1 ? rawurldecode($encoded) : self::ascii($encoded);
    }

    private static function ascii(string $bytes): string
    {
        return addcslashes($bytes, "\0..\37\177..\377");
    }
}
