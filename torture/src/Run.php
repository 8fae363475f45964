<?php

declare(strict_types=1);

namespace SLock\Torture;

use SLock\Testing\Backend;
use SLock\Testing\Child;
use SLock\Testing\Fpm;
use SLock\Testing\RedisServer;

use function SLock\Testing\now;
use function SLock\Testing\say;
use function SLock\Testing\until;

/** One order: starts its servers and workers, disturbs the servers and FPM, and has the history checked as it grows. */
final class Run
{
    private readonly Servers $servers;
    private readonly Plan $plan;
    private readonly History $history;
    private readonly Checker $checker;
    private readonly Fpm $fpm;

    /** @var list<Child> */
    private array $helpers = [];

    private function __construct(private readonly Order $order, private readonly Report $report)
    {
        mt_srand(crc32("{$order->seed} {$order->scenario->value}"));
        $this->servers = Servers::start($order->scenario);
        Backend::choose($order->scenario->backend(), $this->servers->dsns[0]);
        $this->plan = new Plan($order, $this->servers->dsns, $order->scenario->needsFencedStore() ? (new RedisServer())->port : null);
        $this->history = $this->plan->history();
        $this->checker = new Checker($order->scenario, $report, $order->library);
        $this->fpm = new Fpm();
    }

    /** Prints the encoded Report. */
    public static function main(Order $order): void
    {
        ini_set('memory_limit', '-1');
        $report = new Report();
        try {
            (new self($order, $report))->run();
        } catch (\RuntimeException $error) {
            $report->endedEarly = $error->getMessage();
        }
        say(Helper::encode($report));
    }

    private function run(): void
    {
        $start = now();
        // To SLock, a new server is one that has just restarted.
        $this->history->about(0, Event::Disturbed, Impact::Outage->value);
        $this->helpers = [Helper::start(Visitor::class, $this->plan, $this->fpm->port), Helper::start(Crew::class, $this->plan)];
        $this->history->about(0, Event::Restored);
        $allowed = array_filter($this->servers->disruptions, fn(Disruption $one): bool => in_array($one->fault->option(), $this->order->faults ?? [$one->fault->option()], true));
        $due = [];
        $this->rest();
        do {
            $due = $due ?: Dice::some($allowed, PHP_INT_MAX);
            $this->disrupt(array_pop($due));
            $this->rest();
            $this->endFpmWorkers(function (): void {
                $this->history->count(Fault::Reload);
                $this->fpm->process->signal(SIGUSR2);
            });
            $this->report->seconds = now() - $start;
        } while (!$this->isDone());
        $this->finish();
    }

    private function isDone(): bool
    {
        // A call that failed for no reason fails the run too, but harms nothing that follows.
        $grave = array_diff_key($this->report->violations, [Violation::NeedlessFailure->label() => true]);
        if ($grave !== [] && $this->order->library === Library::SLock) {
            return true;
        }
        $short = $this->report->holds < 10_000_000 || ($this->report->faults[Fault::Kill->label()] ?? 0) < 10_000;

        return $this->report->seconds >= ($this->order->seconds ?? 60) && !($short && $this->order->seconds === null && $this->order->scenario === Scenario::Shm);
    }

    private function finish(): void
    {
        array_map(self::join(...), $this->helpers);
        $this->endFpmWorkers($this->fpm->stop(...));
        if ($this->order->library === Library::SLock) {
            self::join(Helper::start(Sweep::class, $this->plan));
        }
        $this->history->replay($this->checker->read(...));
        if (preg_match('/exited on signal \d+ \(SIG(?!TERM|QUIT|KILL)/', $this->fpm->log()) === 1) {
            $this->report->violation(Violation::Crash, $this->fpm->log());
        }
    }

    /** Lets the grace period pass, and then the workers work for a while. */
    private function rest(): void
    {
        $this->check();
        [$holds, $deadline] = [$this->report->holds + 50, now() + $this->order->scenario->recovery() + $this->order->scenario->grace()];
        while ($this->report->holds < $holds && now() < $deadline) {
            usleep(50_000);
            $this->check();
        }
        Dice::sleep(0.6, 1.8);
        $this->check();
    }

    private function check(): void
    {
        $this->history->replay($this->checker->read(...));
        foreach ($this->helpers as $helper) {
            if (!$helper->running()) {
                throw new \RuntimeException("A helper process ended early: {$helper->finish()}");
            }
        }
    }

    private function disrupt(?Disruption $disruption): void
    {
        if ($disruption === null) {
            return;
        }
        if ($disruption->impact === Impact::None) {
            // No failure during this fault can then be put down to the one before it.
            usleep(max(0, (int) ($this->order->scenario->recovery() * 1e6)));
        }
        $this->history->about(0, Event::Fault, $disruption->fault->value);
        $this->history->about(0, Event::Disturbed, $disruption->impact->value);
        ($disruption->inflict)();
        $this->history->about(0, Event::Restored);
    }

    /** @param \Closure(): void $end */
    private function endFpmWorkers(\Closure $end): void
    {
        $master = $this->fpm->process->pid;
        $workers = [];
        until('FPM has its workers', static function () use ($master, &$workers): bool {
            $workers = Proc::children($master);

            return count($workers) === 2;
        }, interval: 0.02);
        foreach ($workers as $pid) {
            $this->history->about($pid, Event::Doomed);
        }
        $end();
        foreach ($workers as $pid) {
            until("FPM worker {$pid} ends", static fn(): bool => Proc::status($pid, 'RssAnon') === null);
            $this->history->about($pid, Event::Dead);
        }
    }

    private static function join(Child $helper): void
    {
        $output = $helper->finish();
        if ($helper->wait() !== 0) {
            throw new \RuntimeException("A helper process failed: {$output}");
        }
        $helper->stop();
    }
}
