<?php

declare(strict_types=1);

namespace SLock\Testing;

/** A program in its own process group, spoken to in lines. It ends, at the latest, with this process. */
class Process
{
    /** @var array<int, self> Keeps the pipes open when the caller drops the object. */
    private static array $running = [];

    public readonly int $pid;

    /** @var resource */
    private mixed $handle;

    /** @var array<int, resource> */
    private array $pipes = [];

    private string $unread = '';
    private ?int $status = null;

    /**
     * @param list<string> $command
     * @param array<string, string> $env Added to this process's environment.
     * @param ?string $log Takes the output and errors, which otherwise go to read().
     */
    public function __construct(array $command, array $env = [], ?string $log = null)
    {
        $streams = [['pipe', 'r'], $log === null ? ['pipe', 'w'] : ['file', $log, 'a'], ['redirect', 1]];
        // A test under Valgrind runs without PHP's allocator, but its children need their memory_limit.
        $env += ['USE_ZEND_ALLOC' => '1'];
        $handle = proc_open(['setsid', ...$command], $streams, $this->pipes, null, $env + getenv());
        if ($handle === false) {
            throw new \RuntimeException("Cannot start {$command[0]}.");
        }
        $this->handle = $handle;
        $this->pid = $this->poll();
        touch(Scratch::groupMarker($this->pid));
        self::$running[$this->pid] = $this;
    }

    /**
     * Runs a program to its end and returns its output. Throws if it fails.
     *
     * @param list<string> $command
     */
    public static function run(array $command, float $timeout = PATIENCE): string
    {
        $process = new self($command);
        $output = $process->finish($timeout);
        $status = $process->wait();
        $process->stop();
        if ($status !== 0) {
            throw new \RuntimeException("{$command[0]} ended with status {$status}:\n{$output}");
        }

        return $output;
    }

    /** @return list<int> Those that this process has started and not stopped. */
    public static function pids(): array
    {
        return array_keys(self::$running);
    }

    /** @return list<string> Put before a command, runs it as that user. Needs root. */
    public static function asUser(string $user): array
    {
        $account = posix_getpwnam($user);
        if ($account === false) {
            throw new \RuntimeException("There is no user {$user}.");
        }

        return ['setpriv', "--reuid={$account['uid']}", "--regid={$account['gid']}", '--init-groups'];
    }

    public function send(string $line = ''): void
    {
        fwrite($this->pipes[0], "{$line}\n");
    }

    /** The next line. Throws if none comes. */
    public function read(float $timeout = PATIENCE): string
    {
        if (!$this->speaks($timeout)) {
            throw new \RuntimeException("Process {$this->pid} ended or stayed silent. Unread: {$this->unread}");
        }
        [$line, $this->unread] = explode("\n", $this->unread, 2);

        return $line;
    }

    /** Reads a line and throws unless it is this one. */
    public function expect(string $line, float $timeout = PATIENCE): void
    {
        $got = $this->read($timeout);
        if ($got !== $line) {
            $this->fill(now() + 0.2);

            throw new \RuntimeException("Expected \"{$line}\" from process {$this->pid}, got: {$got}\n{$this->unread}");
        }
    }

    /** Whether a whole line arrives within that time. It is left for read(). */
    public function speaks(float $timeout = 0.0): bool
    {
        $deadline = now() + $timeout;
        while (!str_contains($this->unread, "\n")) {
            if (!$this->fill($deadline)) {
                return false;
            }
        }

        return true;
    }

    /** Closes the input and returns all that is still printed until the process ends. */
    public function finish(float $timeout = PATIENCE): string
    {
        fclose($this->pipes[0]);
        $deadline = now() + $timeout;
        do {
            $more = $this->fill($deadline);
        } while ($more);
        $this->wait(max(1.0, $deadline - now()));
        [$output, $this->unread] = [$this->unread, ''];

        return $output;
    }

    /** Waits for the end and returns the exit status, or 128 plus the fatal signal. */
    public function wait(float $timeout = PATIENCE): int
    {
        until("process {$this->pid} ends", fn(): bool => !$this->running(), $timeout);

        return (int) $this->status;
    }

    public function running(): bool
    {
        $this->poll();

        return $this->status === null;
    }

    public function signal(int $signal): void
    {
        if ($this->running()) {
            posix_kill($this->pid, $signal);
        }
    }

    /** SIGKILL for this process alone: what it forked or spawned lives on until stop(). */
    public function kill(): void
    {
        $this->signal(SIGKILL);
        $this->wait();
    }

    /** SIGSTOP. Returns once every thread has stopped. */
    public function freeze(): void
    {
        $this->signal(SIGSTOP);
        until("process {$this->pid} stops", $this->frozen(...));
    }

    public function frozen(): bool
    {
        $states = array_map(static fn(string $thread): string => (string) quietly(static fn(): string|false => file_get_contents($thread)), glob("/proc/{$this->pid}/task/*/stat") ?: []);

        return $states !== [] && preg_grep('/\) T /', $states) === $states;
    }

    public function thaw(): void
    {
        $this->signal(SIGCONT);
    }

    /** SIGKILL for the process and all that it started. */
    public function stop(): void
    {
        if (!array_key_exists($this->pid, self::$running)) {
            return;
        }
        $this->kill();
        posix_kill(-$this->pid, SIGKILL);
        unlink(Scratch::groupMarker($this->pid));
        unset(self::$running[$this->pid]);
    }

    /** Notes the exit status, which PHP reports only once, and returns the pid. */
    private function poll(): int
    {
        $state = proc_get_status($this->handle);
        if (!$state['running']) {
            $this->status ??= $state['signaled'] ? 128 + $state['termsig'] : $state['exitcode'];
        }

        return $state['pid'];
    }

    /** Reads more output. False at its end or at the deadline. */
    private function fill(float $deadline): bool
    {
        $output = $this->pipes[1];
        stream_set_blocking($output, false);
        do {
            $microseconds = (int) (max(0.0, $deadline - now()) * 1e6);
            $ready = quietly(static function () use ($output, $microseconds): int|false {
                [$read, $none] = [[$output], null];

                return stream_select($read, $none, $none, 0, $microseconds);
            });
        } while ($ready === false && $microseconds > 0);
        $chunk = (string) fread($output, 65_536);
        $this->unread .= $chunk;

        return $chunk !== '';
    }
}
