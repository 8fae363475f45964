<?php

declare(strict_types=1);

namespace SLock\Command;

/** Processes, signals and the clock, with results in place of out-parameters. */
final class Posix
{
    /** @param callable(): int $child Returns the child's exit status. */
    public static function fork(callable $child): int
    {
        return match ($pid = pcntl_fork()) {
            -1 => throw new Failure('Cannot fork: ' . pcntl_strerror(pcntl_get_last_error()) . '.', Failure::UNAVAILABLE),
            0 => exit(Failure::reporting($child)),
            default => $pid,
        };
    }

    /** @return ?int The child's exit status, or minus the signal that killed it; null while it runs. */
    public static function reap(int $pid, int $flags = WNOHANG): ?int
    {
        return self::wait($pid, $flags)[$pid] ?? null;
    }

    /** @return array<int, int> The result of reap() for each child that has ended, by pid. */
    public static function reapAll(): array
    {
        $reaped = [];
        while (($child = self::wait(-1, WNOHANG)) !== []) {
            $reaped += $child;
        }

        return $reaped;
    }

    /** A result of reap(), as a shell reports it. */
    public static function exitStatus(int $reaped): int
    {
        return $reaped < 0 ? 128 - $reaped : $reaped;
    }

    /** Monotonic seconds. */
    public static function now(): float
    {
        return hrtime(true) / 1e9;
    }

    /** @param list<int> $signals */
    public static function mask(int $how, array $signals): void
    {
        $previous = [];
        pcntl_sigprocmask($how, $signals, $previous);
    }

    /**
     * Waits a tenth of a second for one of these blocked signals. A child's end cuts the wait short.
     *
     * @param list<int> $signals
     */
    public static function nextSignal(array $signals): ?int
    {
        $details = [];
        $signal = @pcntl_sigtimedwait([...$signals, SIGCHLD], $details, 0, 100_000_000);

        return in_array($signal, $signals, true) ? $signal : null;
    }

    /** @return array<int, int> The result of reap() for one child, by its pid; empty if none has ended. */
    private static function wait(int $pid, int $flags): array
    {
        $status = 0;
        // @mago-expect analysis:mixed-assignment
        $ended = pcntl_waitpid($pid, $status, $flags);
        if ($ended <= 0) {
            return [];
        }
        /** @var int $status */

        return [$ended => pcntl_wifsignaled($status) ? -(int) pcntl_wtermsig($status) : (int) pcntl_wexitstatus($status)];
    }
}
