<?php

declare(strict_types=1);

namespace SLock\Testing;

/**
 * This process's temporary files and process groups.
 *
 * A janitor waits on a pipe and removes them all when it closes, so they go even after SIGKILL. PHP closes the pipe
 * before its last releases have been answered, so the janitor first gives the process up to 3 seconds to end.
 */
final class Scratch
{
    private const JANITOR = <<<'SH'
        read -r _ || for _ in $(seq 60); do grep -qs '^State:.[^Z]' "/proc/$PPID/status" || break; sleep 0.05; done
        for group in $(ls "$1/groups"); do kill -s KILL -- "-$group"; done
        rm -rf "$@" || { sleep 1; rm -rf "$@"; }
        SH;

    private static ?self $current = null;

    /**
     * @param resource $janitor
     * @param resource $pipe
     */
    private function __construct(
        private readonly string $disk,
        private readonly string $memory,
        private readonly mixed $janitor,
        private readonly mixed $pipe,
    ) {}

    /** A new empty folder that every user can write. */
    public static function dir(): string
    {
        return self::make(self::current()->disk . '/' . self::unique(), 0o777);
    }

    /** A new file that every user can read. */
    public static function file(string $name, string $content = ''): string
    {
        $path = self::dir() . '/' . $name;
        file_put_contents($path, $content);
        chmod($path, 0o644);

        return $path;
    }

    /** An unused path in memory, in a sticky folder like /dev/shm. Its DSN is "shm://$path". */
    public static function table(): string
    {
        return self::current()->memory . '/' . self::unique();
    }

    /** The file that, while it exists, has the janitor kill this process group. */
    public static function groupMarker(int $group): string
    {
        return self::current()->disk . "/groups/{$group}";
    }

    /** Whether no running test has had that port. Its server may be down just now, so binding it proves nothing. */
    public static function reservePort(int $port): bool
    {
        $marker = self::current()->disk . "/port-{$port}";

        return !is_file($marker) && touch($marker) && glob(sys_get_temp_dir() . "/slock-test-*/port-{$port}") === [$marker];
    }

    /** Has the janitor do its work now, and waits for it. */
    public static function sweep(): void
    {
        if (self::$current !== null) {
            fwrite(self::$current->pipe, "now\n");
            proc_close(self::$current->janitor);
            self::$current = null;
        }
    }

    private static function current(): self
    {
        if (self::$current !== null) {
            return self::$current;
        }
        $name = 'slock-test-' . self::unique();
        $disk = self::make(sys_get_temp_dir() . "/{$name}", 0o755);
        $memory = self::make("/dev/shm/{$name}", 0o1777);
        self::make("{$disk}/groups", 0o700);
        $null = ['file', '/dev/null', 'w'];
        $pipes = [];
        $janitor = proc_open(['setsid', 'sh', '-c', self::JANITOR, 'janitor', $disk, $memory], [['pipe', 'r'], $null, $null], $pipes);
        if ($janitor === false) {
            throw new \RuntimeException('Cannot run setsid: install util-linux.');
        }

        return self::$current = new self($disk, $memory, $janitor, $pipes[0]);
    }

    private static function make(string $path, int $mode): string
    {
        mkdir($path, 0o700);
        chmod($path, $mode);

        return $path;
    }

    private static function unique(): string
    {
        return bin2hex(random_bytes(5));
    }
}
