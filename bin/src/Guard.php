<?php

declare(strict_types=1);

namespace SLock\Command;

use SLock\BackendException;
use SLock\TimeoutException;

/** The process that holds the lock for `slock run`, from before the command starts until the last of it has ended. */
final class Guard
{
    private readonly string $name;
    private readonly ?float $timeout;
    private readonly float $grace;
    private readonly float $ttl;
    private readonly float $maxTime;
    private readonly Hold $hold;
    private readonly int $parent;

    /** When the lease ends, as last heard. */
    private float $expiry = 0.0;

    /** @param list<int> $signals Those to pass on. */
    public function __construct(
        private readonly Arguments $arguments,
        private readonly \SLock $locker,
        private readonly array $signals,
    ) {
        if (count($arguments->words) !== 1 || $arguments->rest === []) {
            throw Failure::usage('run takes one name, then --, then the command.');
        }
        $this->name = $arguments->words[0];
        $this->timeout = $arguments->seconds('timeout') ?? ($arguments->has('skip') ? 0.0 : null);
        $this->grace = $arguments->seconds('grace') ?? 1.0;
        $this->ttl = $locker->effectiveSettings()['ttl'];
        $this->maxTime = $arguments->seconds('max-time', 0.001) ?? INF;
        $this->hold = new Hold($locker, $this->name, $arguments->seconds('min-hold') ?? 0.0, $this->ttl);
        $this->parent = posix_getpid();
    }

    public function run(Job $job): int
    {
        if (!$this->acquire()) {
            return 0;
        }
        $this->hold->begin();
        $job->start($this->arguments->rest, nohup: !in_array(SIGHUP, $this->signals, true));
        $status = $this->supervise($job);
        $job->disarm();
        if (!$this->hold->end()) {
            throw new Failure("The lock '{$this->name}' was lost before the command ended.", Failure::LOST);
        }

        return $status ?? throw new Failure("The command under '{$this->name}' reached its --max-time, and was stopped.", Failure::OVERTIME);
    }

    /** False if there is nothing to do. Until the command starts, signals have their usual effect. */
    private function acquire(): bool
    {
        pcntl_async_signals(true);
        pcntl_signal(SIGALRM, function (): void {
            $this->orphaned() ? exit(0) : pcntl_alarm(1);
        });
        pcntl_alarm(1);
        Posix::mask(SIG_UNBLOCK, $this->signals);
        try {
            $this->locker->lock($this->name, $this->timeout);
        } catch (TimeoutException $timeout) {
            return $this->arguments->has('skip')
                ? false
                : throw new Failure("The lock '{$this->name}' is held by " . Listing::holder($timeout->holder) . '.', Failure::BUSY);
        } finally {
            pcntl_alarm(0);
        }
        Posix::mask(SIG_BLOCK, $this->signals);

        return !$this->orphaned();
    }

    /** @return ?int The command's exit status; null if it ran out of time. */
    private function supervise(Job $job): ?int
    {
        $deadline = Posix::now() + $this->maxTime;
        $interrupted = false;
        while ($job->status() === null || $job->remains()) {
            if (!$this->safe()) {
                $left = $this->expiry - Posix::now();
                $job->stop($left > 0 ? min($this->grace, $left / 2) : $this->grace);

                $orOld = is_finite($this->locker->effectiveSettings()['maxHold']) ? ', or was about to reach slock.max_hold' : '';

                throw new Failure("The lock '{$this->name}' was lost or could not be renewed{$orOld}, so the command was stopped.", Failure::LOST);
            }
            if ($this->orphaned() || $interrupted && $job->status() !== null) {
                $job->stop($this->grace, while: $this->safe(...));
                break;
            }
            if (Posix::now() >= $deadline) {
                $job->stop($this->grace, while: $this->safe(...));

                return null;
            }
            if (($signal = Posix::nextSignal($this->signals)) !== null) {
                $job->signal($signal);
                $interrupted = $interrupted || in_array($signal, [SIGINT, SIGQUIT, SIGTERM], true);
            }
        }

        return $job->status() ?? (128 + SIGKILL);
    }

    /** An outage is ridden out while the lease lasts, but the command must be gone before the lease is. */
    private function safe(): bool
    {
        $asked = Posix::now();
        try {
            $this->expiry = $asked + ($this->hold->remaining() ?? 0.0);
        } catch (BackendException) {
            // Without a lease, the hold rests on the connection that has just failed.
            $this->expiry = $this->expiry === INF ? 0.0 : $this->expiry;
        }

        return ($this->expiry - Posix::now()) > ($this->ttl / 3);
    }

    private function orphaned(): bool
    {
        return posix_getppid() !== $this->parent;
    }
}
