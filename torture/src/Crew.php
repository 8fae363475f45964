<?php

declare(strict_types=1);

namespace SLock\Torture;

use function SLock\Testing\now;

/** Keeps command-line workers going while it kills and stops them at random. They are forked, as that is quick. */
final class Crew
{
    /** @var array<int, int> By place. */
    private array $pids = [];

    /** @var array<int, float> When each stopped worker is to go on, by pid. */
    private array $stopped = [];

    /** @var array<int, float> Each worker's lease, by place. */
    private array $leases = [];

    private int $serial = 0;

    private function __construct(
        private readonly Plan $plan,
        private readonly History $history,
    ) {}

    /** Runs until its input closes. */
    public static function main(Plan $plan): void
    {
        mt_srand(crc32("{$plan->order->seed} crew"));
        (new self($plan, $plan->history()))->run();
    }

    private function run(): void
    {
        $killEvery = $this->plan->scenario->killEvery();
        [$nextKill, $nextStop] = [now() + $killEvery, now() + 0.5];
        while (Input::staysOpen(min(0.05, $nextKill - now()))) {
            $this->tend();
            $victim = Dice::some(array_diff($this->pids, array_keys($this->stopped)), 1)[0] ?? null;
            if ($victim !== null && now() > $nextStop) {
                $this->stop($victim);
                $nextStop = now() + Dice::delay(1.5 * max(1.0, $this->plan->scenario->lease()));
            } elseif ($victim !== null && now() > $nextKill) {
                $this->history->count(Fault::Kill);
                $this->kill($victim);
                $nextKill = now() + Dice::delay($killEvery);
            }
        }
        array_map($this->kill(...), $this->pids);
    }

    /** Resumes the workers that are due, and replaces those that have gone. */
    private function tend(): void
    {
        foreach (array_keys(array_filter($this->stopped, static fn(float $due): bool => $due < now())) as $pid) {
            posix_kill($pid, SIGCONT);
            $this->history->about($pid, Event::Resumed);
            unset($this->stopped[$pid]);
        }
        foreach ($this->pids as $pid) {
            $this->reap($pid, WNOHANG);
        }
        foreach (array_diff_key(Role::crew($this->plan), $this->pids) as $place => $role) {
            $this->serial++;
            $settings = $role === Role::Bystander ? Settings::draw($this->plan)->withoutGrace() : Settings::draw($this->plan);
            $this->leases[$place] = $settings->lease;
            $pid = pcntl_fork();
            if ($pid === 0) {
                (new Worker($this->plan, $this->serial, $settings))->work(PHP_INT_MAX, $role);
                exit();
            }
            $this->pids[$place] = $pid > 0 ? $pid : throw new \RuntimeException('Cannot fork.');
        }
    }

    private function stop(int $pid): void
    {
        $this->history->count(Fault::Stop);
        $this->stopped[$pid] = now() + (Dice::between(1.1, 2.0) * $this->leases[(int) array_search($pid, $this->pids, true)]);
        $this->history->about($pid, Event::Stopped, instant: $this->stopped[$pid]);
        posix_kill($pid, SIGSTOP);
    }

    private function kill(int $pid): void
    {
        $this->history->about($pid, Event::Doomed);
        posix_kill($pid, SIGKILL);
        $this->reap($pid, 0);
    }

    private function reap(int $pid, int $flags): void
    {
        $status = Proc::wait($pid, $flags);
        if ($status === null) {
            return;
        }
        if (pcntl_wifsignaled($status) && pcntl_wtermsig($status) !== SIGKILL) {
            $this->history->about($pid, Event::Violation, Violation::Crash->value);
        }
        $this->history->about($pid, Event::Dead);
        $this->pids = array_diff($this->pids, [$pid]);
        unset($this->stopped[$pid]);
    }
}
