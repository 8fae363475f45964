<?php

declare(strict_types=1);

namespace SLock\Torture;

/**
 * Reads a history for violations.
 *
 * A holder writes Enter after it has the lock and Leave before it lets go, so holds that overlap in
 * the history overlapped in fact. Nothing but a Conflict's verdict excuses that.
 *
 * @phpstan-import-type Record from History
 */
final class Checker
{
    /** Seconds, besides three leases, for which a wanted name may go without a holder while the servers are whole. */
    private const STUCK_AFTER = 5.0;

    /** @var array<int, Name> */
    private readonly array $names;

    private readonly Disturbances $faults;

    /** The latest time in the history so far. A record's own time is older if its writer was stopped. */
    private float $now = 0.0;

    public function __construct(
        private readonly Scenario $scenario,
        private readonly Report $report,
    ) {
        $this->names = array_map(static fn(): Name => new Name(), Plan::NAMES);
        $this->faults = new Disturbances($scenario->lease());
    }

    /** @param Record $record */
    public function read(array $record): void
    {
        ['pid' => $pid, 'name' => $index, 'detail' => $detail] = $record;
        $this->now = max($this->now, $record['time']);
        $name = $this->names[$index];
        match (Event::from($record['event'])) {
            Event::Enter => $this->enter($name, new Hold($pid, $index, Mode::from($detail), $record['time'], $record['instant'], $record['number'])),
            Event::Leave => $this->leave($name, $name->open[$pid], $record['number']),
            Event::End => $this->end($name, $name->open[$pid], Outcome::from($detail)),
            Event::Doomed => $this->faults->doom($pid),
            Event::Dead => $this->bury($pid),
            Event::Disturbed => $this->faults->disturb($pid, $detail === 1, $this->now),
            Event::Restored => $this->faults->restore($pid, $this->now),
            Event::Error => $this->failure($pid, $record['instant'], 'errors'),
            Event::Fault => $this->report->fault(Fault::from($detail)),
            Event::Violation => $this->report->violation(Violation::from($detail), "seen by {$pid} at {$this->now}"),
        };
    }

    private function enter(Name $name, Hold $hold): void
    {
        $this->report->holds++;
        $this->checkProgress($name, $hold);
        if ($hold->mode === Mode::Limited) {
            $excess = count($name->inside) + 1 - Mode::PLACES;
            if ($excess > 0) {
                $this->conflict(Violation::Overlap, [...array_values($name->inside), $hold], $excess);
            }
        } else {
            foreach ($name->inside as $other) {
                if ($hold->mode === Mode::Exclusive || $other->mode === Mode::Exclusive) {
                    $this->conflict(Violation::Overlap, [$other, $hold]);
                }
            }
        }
        if ($hold->fence !== 0 && $hold->fence <= $name->highestFence) {
            $this->conflict(Violation::FallingFence, [$hold]);
        }
        $name->highestFence = max($name->highestFence, $hold->fence);
        $name->inside[$hold->pid] = $hold;
        $name->open[$hold->pid] = $hold;
    }

    private function checkProgress(Name $name, Hold $hold): void
    {
        $idle = $name->inside === [] && $name->vacated !== null ? $this->faults->calm($this->now) - $name->vacated : 0.0;
        if ($idle > self::STUCK_AFTER + (3 * $this->scenario->lease())) {
            $this->report->violation(Violation::Stuck, "for {$idle} s before {$hold}");
        }
    }

    /** @param list<Hold> $holds */
    private function conflict(Violation $kind, array $holds, int $excess = 1): void
    {
        $doomed = array_filter($holds, fn(Hold $hold): bool => $this->faults->isDoomed($hold->pid));
        $lapsed = array_filter($holds, fn(Hold $hold): bool => ($this->scenario->expires() && $hold->promise <= $this->now) || $this->faults->forgot($hold));
        $conflict = new Conflict($kind, $holds, $excess, array_values($doomed), array_values($lapsed));
        foreach ($holds as $hold) {
            $hold->conflicts[] = $conflict;
        }
    }

    private function leave(Name $name, Hold $hold, int $written): void
    {
        $hold->left = true;
        $this->vacate($name, $hold);
        if ($written === Counter::REFUSED) {
            $this->report->tally('stale writes refused by the fence');
        } elseif ($written > 0 && !$name->write($written)) {
            $this->report->violation(Violation::LostUpdate, "{$written} was written again in {$hold}");
        }
    }

    private function vacate(Name $name, Hold $hold): void
    {
        unset($name->inside[$hold->pid]);
        $name->vacated = $this->faults->calm($this->now);
        // Without a fence, nothing stops a holder whom the server forgot from setting the counter back.
        if ($hold->conflicts !== [] && $hold->fence === 0 && $this->scenario === Scenario::Mysql && $this->faults->forgot($hold)) {
            $name->forgetWrites();
        }
    }

    private function end(Name $name, Hold $hold, Outcome $outcome): void
    {
        $hold->outcome = $outcome;
        unset($name->open[$hold->pid]);
        if ($outcome === Outcome::Lost || $outcome === Outcome::Logged) {
            $this->failure($hold->pid, $hold->entered, $outcome === Outcome::Lost ? 'losses thrown' : 'releases logged', $hold->promise);
        }
        foreach ($hold->conflicts as $conflict) {
            $violation = $conflict->isSettled() ? $conflict->verdict() : null;
            if ($violation !== null) {
                $this->report->violation($violation, implode(' ', $conflict->holds));
            }
        }
        $hold->conflicts = [];
    }

    private function bury(int $pid): void
    {
        foreach ($this->names as $name) {
            $hold = $name->open[$pid] ?? null;
            if ($hold !== null) {
                $this->report->tally('holds ended by a kill');
                $this->vacate($name, $hold);
                $this->end($name, $hold, Outcome::Gone);
            }
        }
        $this->faults->bury($pid);
    }

    /** A loss or an error needs a cause: a fault, or the end of a lease that is not renewed. */
    private function failure(int $pid, float $since, string $what, ?float $promise = null): void
    {
        $this->report->tally($what);
        $ranOut = !$this->scenario->renews() && ($promise ?? $since + $this->scenario->lease()) <= $this->now;
        if (!$ranOut && !$this->faults->touched($pid, $since)) {
            $this->report->violation(Violation::NeedlessFailure, "among the {$what}, by {$pid} between {$since} and {$this->now}");
        }
    }
}
