<?php

declare(strict_types=1);

namespace SLock\Command;

/** The command of `slock run` and all that it starts. */
final class Job
{
    /** Reads the command's process group, and kills it if the pipe then closes without a word. */
    private const TRIPWIRE = 'read -r group && ! read -r _ && kill -s KILL -- "-$group" 2> /dev/null';

    private int $pid = 0;
    private ?int $reaped = null;

    /** @var array<array-key, resource> */
    private array $wire = [];

    /** @var resource|false Closing it would close the wire. */
    private mixed $tripwire = false;

    /**
     * @param int $session The guard's pid, session and process group.
     * @param string $marker An environment variable that tells the command's processes after they leave the session.
     */
    public function __construct(
        private readonly int $session,
        private readonly string $marker,
    ) {}

    /** @param list<string> $command */
    public function start(array $command, bool $nohup): void
    {
        $this->tripwire = proc_open(['/bin/sh', '-c', self::TRIPWIRE], [['pipe', 'r']], $this->wire);
        if ($this->tripwire === false) {
            throw new Failure('Cannot run /bin/sh.', Failure::UNAVAILABLE);
        }
        $this->pid = Posix::fork(function () use ($command, $nohup): int {
            posix_setpgid(0, 0);
            fwrite($this->wire[0], posix_getpid() . "\n");
            fclose($this->wire[0]);
            putenv("{$this->marker}=1");
            // PHP ignores SIGPIPE, and the command would inherit that.
            pcntl_signal(SIGPIPE, SIG_DFL);
            Posix::mask(SIG_UNBLOCK, range(1, 31));
            // The shell searches PATH, and exits with 126 or 127 if it cannot run the command.
            pcntl_exec('/bin/sh', ['-c', ($nohup ? 'trap "" HUP; ' : '') . 'exec "$@"', 'slock', ...$command]);

            return 126;
        });
        posix_setpgid($this->pid, $this->pid);
    }

    public function signal(int $signal): void
    {
        posix_kill(-$this->pid, $signal);
    }

    /** The exit status of the command itself; null while it runs. */
    public function status(): ?int
    {
        $this->reaped ??= Posix::reap($this->pid);

        return $this->reaped === null ? null : Posix::exitStatus($this->reaped);
    }

    /** Whether any of it runs. Work left in the background counts, unless it has made itself a daemon with setsid(). */
    public function remains(): bool
    {
        return $this->processes(daemons: false) !== [];
    }

    /**
     * Sends SIGTERM, and after the grace SIGKILL, to all of it. Returns once it is gone.
     *
     * @param ?callable(): bool $while Cuts the grace short by returning false.
     */
    public function stop(float $grace, ?callable $while = null): void
    {
        $deadline = Posix::now() + $grace;
        foreach ($grace > 0 ? $this->processes(daemons: true) : [] as $pid) {
            posix_kill($pid, SIGTERM);
            posix_kill($pid, SIGCONT);
        }
        while (($left = $this->processes(daemons: true)) !== []) {
            if (Posix::now() >= $deadline || $while !== null && !$while()) {
                array_map(static fn(int $pid): bool => posix_kill($pid, SIGKILL), $left);
            }
            usleep(10_000);
        }
    }

    /** Tells the tripwire that the guard ends on purpose. */
    public function disarm(): void
    {
        @fwrite($this->wire[0], "\n");
    }

    /** @return list<int> */
    private function processes(bool $daemons): array
    {
        $found = [];
        foreach (glob('/proc/[0-9]*', GLOB_NOSORT) ?: [] as $folder) {
            // The fields follow the program's name, which may hold anything.
            $fields = explode(' ', (string) strrchr((string) @file_get_contents("{$folder}/stat"), ')'));
            if (count($fields) < 5 || $fields[1] === 'Z' || (int) $fields[3] === $this->session) {
                continue;
            }
            if ((int) $fields[4] === $this->session || $daemons && str_contains((string) @file_get_contents("{$folder}/environ"), $this->marker)) {
                $found[] = (int) basename($folder);
            }
        }

        return $found;
    }
}
