<?php

declare(strict_types=1);

namespace SLock\Torture;

use SLock\Testing\Backend;
use SLock\Testing\Child;
use SLock\Testing\Fpm;
use SLock\Testing\RedisServer;

use function SLock\Testing\now;
use function SLock\Testing\until;

/** One scenario: starts its servers and workers, disturbs the servers and FPM, and has the history checked as it grows. */
final class Run
{
    private readonly Servers $servers;
    private readonly Plan $plan;
    private readonly History $history;
    private readonly Report $report;
    private readonly Checker $checker;
    private readonly Fpm $fpm;

    /** @param string $dir An empty folder. */
    public function __construct(Scenario $scenario, int $seed, string $dir, ?Defect $defect = null)
    {
        mt_srand($seed);
        $this->servers = Servers::start($scenario);
        Backend::choose($scenario->backend(), $this->servers->dsns[0]);
        $this->plan = new Plan($scenario, $seed, $dir, $this->servers->dsns, $scenario->expires() ? (new RedisServer())->port : null, $defect);
        $this->history = $this->plan->history();
        $this->report = new Report();
        $this->checker = new Checker($scenario, $this->report);
        $this->fpm = new Fpm();
    }

    /** Goes on until all three are reached, or a violation is found. */
    public function until(float $seconds, int $holds = 0, int $kills = 0): Report
    {
        $end = now() + $seconds;
        $helpers = [$this->plan->start(Visitor::class, $this->fpm->port), $this->plan->start(Crew::class)];
        $report = $this->report;
        $due = [];
        do {
            $this->rest();
            $due = $due ?: Dice::some($this->servers->disruptions, PHP_INT_MAX);
            $this->disrupt(array_pop($due));
            $this->endFpmWorkers(function (): void {
                $this->history->count(Fault::Reload);
                $this->fpm->process->signal(SIGUSR2);
            });
            $this->history->replay($this->checker->read(...));
            array_map(self::watch(...), $helpers);
        } while ($report->violations === [] && (now() < $end || $report->holds < $holds || ($report->faults[Fault::Kill->label()] ?? 0) < $kills));
        $this->rest();
        array_map(self::finish(...), $helpers);
        $this->endFpmWorkers($this->fpm->stop(...));
        self::finish($this->plan->start(Sweep::class));
        $this->history->replay($this->checker->read(...));
        if (preg_match('/exited on signal \d+ \(SIG(?!TERM|QUIT|KILL)/', $this->fpm->log()) === 1) {
            $report->violation(Violation::Crash, $this->fpm->log());
        }

        return $report;
    }

    /** Longer than a lease, so that a RedLock node that restarted is back before the next one goes. */
    private function rest(): void
    {
        Dice::sleep($this->plan->scenario->lease() + 0.2, $this->plan->scenario->lease() + 1.2);
    }

    private function disrupt(?Disruption $disruption): void
    {
        if ($disruption !== null) {
            $this->history->count($disruption->fault);
            $this->history->about(0, Event::Disturbed, (int) $disruption->forgets);
            ($disruption->inflict)();
            $this->history->about(0, Event::Restored);
        }
    }

    /** @param \Closure(): void $end */
    private function endFpmWorkers(\Closure $end): void
    {
        $master = $this->fpm->process->pid;
        until('FPM has its workers', static fn(): bool => count(Proc::children($master)) === 2);
        $workers = Proc::children($master);
        foreach ($workers as $pid) {
            $this->history->about($pid, Event::Doomed);
        }
        $end();
        foreach ($workers as $pid) {
            until("FPM worker {$pid} ends", static fn(): bool => Proc::status($pid, 'RssAnon') === null);
            $this->history->about($pid, Event::Dead);
        }
    }

    private static function watch(Child $helper): void
    {
        if (!$helper->running()) {
            throw new \RuntimeException("A helper process ended early: {$helper->finish()}");
        }
    }

    private static function finish(Child $helper): void
    {
        $output = $helper->finish();
        if ($helper->wait() !== 0) {
            throw new \RuntimeException("A helper process failed: {$output}");
        }
        $helper->stop();
    }
}
