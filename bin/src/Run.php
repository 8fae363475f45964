<?php

declare(strict_types=1);

namespace SLock\Command;

/**
 * `slock run`, in the process that the user started. It holds nothing itself.
 *
 *     slock ─── guard ─┬─ the command, in its own process group
 *                      └─ a tripwire
 *
 * The guard holds the lock, in a session of its own, so that killing slock or its process group frees nothing:
 * the guard stops the command first. If the guard is killed instead, the tripwire and this process kill the command.
 *
 * As a container's first process, it also inherits every orphan there, and reaps them.
 */
final class Run
{
    public static function start(Arguments $arguments, \SLock $locker): int
    {
        Failure::unlessLoaded('pcntl', 'posix');
        if (@readlink('/proc/self') !== (string) posix_getpid()) {
            throw new Failure("Cannot follow the command's processes: mount /proc for this PID namespace.", Failure::UNAVAILABLE);
        }
        // An inherited SIG_IGN would discard the children's statuses.
        pcntl_signal(SIGCHLD, SIG_DFL);
        $signals = self::passedOn();
        $marker = 'SLOCK_RUN_' . bin2hex(random_bytes(8));
        $guard = new Guard($arguments, $locker, $signals);

        // The command is in another session and would not be suspended with us.
        Posix::mask(SIG_BLOCK, [...$signals, SIGCHLD, SIGTSTP]);
        $pid = Posix::fork(static function () use ($guard, $marker): int {
            posix_setsid();

            return $guard->run(new Job(posix_getpid(), $marker));
        });

        do {
            if (($signal = Posix::nextSignal($signals)) !== null) {
                posix_kill($pid, $signal);
            }
            $reaped = Posix::reapAll()[$pid] ?? null;
        } while ($reaped === null);
        $job = new Job($pid, $marker);
        if ($reaped < 0 || $job->remains()) {
            $job->stop(0.0);
        }

        return Posix::exitStatus($reaped);
    }

    /** @return list<int> */
    private static function passedOn(): array
    {
        // PHP hides whether SIGHUP was ignored at start, as nohup has it. A child that survives one tells.
        $probe = Posix::fork(static fn(): int => (int) posix_kill(posix_getpid(), SIGHUP));

        return [...(Posix::reap($probe, 0) === -SIGHUP ? [SIGHUP] : []), SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH];
    }
}
