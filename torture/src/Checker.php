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

    /** @var array<int, true> The forgetting faults that an overlap followed, by their number. */
    private array $breached = [];

    /** The latest time in the history so far. A record's own time is older if its writer was stopped. */
    private float $now = 0.0;

    public function __construct(
        private readonly Scenario $scenario,
        private readonly Report $report,
        private readonly Library $library = Library::SLock,
    ) {
        $this->names = array_map(static fn(): Name => new Name(), Plan::NAMES);
        $this->faults = new Disturbances($scenario);
    }

    /** @param Record $record */
    public function read(array $record): void
    {
        ['pid' => $pid, 'name' => $index, 'detail' => $detail] = $record;
        $this->now = max($this->now, $record['time']);
        $name = $this->names[$index];
        match (Event::from($record['event'])) {
            Event::Enter => $this->enter($name, new Hold($pid, $index, Mode::from($detail), $record['time'], $record['instant'], $record['number'], $record['route'] > 0)),
            Event::Leave => $this->leave($name, $name->open[$pid], $record['number']),
            Event::End => $this->end($name, $name->open[$pid], Outcome::from($detail)),
            Event::Doomed => $this->faults->doom($pid),
            Event::Dead => $this->bury($pid),
            Event::Disturbed => $this->disturb(Impact::from($detail)),
            Event::Restored => $this->faults->restoreServers($this->now),
            Event::Stopped => $this->faults->stop($pid, $this->now, $record['instant'] - $record['time']),
            Event::Resumed => $this->faults->resume($pid, $this->now),
            Event::Error => $this->error($pid, $record['instant'], $detail === 1),
            Event::Granted => $name->grant($pid),
            Event::Forcing => $name->beginForce(),
            Event::Forced => $name->endForce($detail === 1),
            Event::Fault => $this->report->fault(Fault::from($detail)),
            Event::Violation => $this->violation(Violation::from($detail), "seen by {$pid} at {$this->now}"),
        };
    }

    private function disturb(Impact $impact): void
    {
        $this->faults->disturbServers($impact, $this->now);
        if (!$impact->forgets()) {
            return;
        }
        $this->report->forgettings++;
        foreach (array_merge(...array_column($this->names, 'inside')) as $hold) {
            if (!$this->faults->wasAway($hold) && !$this->faults->isDoomed($hold->pid)) {
                $this->report->tally('running holders met by a forgetting fault');
            }
        }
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
                if ($hold->mode->isExclusive() || $other->mode->isExclusive()) {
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
            $this->violation(Violation::Stuck, "for {$idle} s before {$hold}");
        }
    }

    /** @param list<Hold> $holds */
    private function conflict(Violation $kind, array $holds, int $excess = 1): void
    {
        $doomed = array_filter($holds, fn(Hold $hold): bool => $this->faults->isDoomed($hold->pid));
        $lapsed = array_filter($holds, $this->mayHaveLapsed(...));
        $conflict = new Conflict($kind, $holds, $excess, array_values($doomed), array_values($lapsed), $this->report->forgettings);
        foreach ($holds as $hold) {
            $hold->conflicts[] = $conflict;
        }
    }

    /** On Redis, neither a forgetting server nor the end of the first lease excuses a holder that kept running. */
    private function mayHaveLapsed(Hold $hold): bool
    {
        if ($this->names[$hold->name]->mayHaveBeenForced($hold->pid)) {
            return true;
        }
        if (!$this->scenario->isRedis() || $hold->mode === Mode::Detached) {
            return ($this->scenario->expires() && $hold->promise <= $this->now) || $this->faults->forgot($hold);
        }
        $renewed = $this->scenario->renews() && $this->library === Library::SLock;
        if ($hold->promise <= $this->now) {
            return !$renewed || $this->faults->wasAway($hold);
        }

        return $this->faults->forgot($hold) && $this->faults->wasAway($hold);
    }

    private function leave(Name $name, Hold $hold, int $written): void
    {
        $hold->left = true;
        $this->vacate($name, $hold);
        if ($written === Counter::REFUSED) {
            $this->report->tally('stale writes refused by the fence');
        } elseif ($written > 0 && !$name->write($written)) {
            $this->violation(Violation::LostUpdate, "{$written} was written again in {$hold}");
        }
    }

    private function vacate(Name $name, Hold $hold): void
    {
        unset($name->inside[$hold->pid]);
        $name->vacated = $this->faults->calm($this->now);
        // Without a fence, nothing stops a holder whom the server forgot from setting the counter back.
        if ($hold->conflicts !== [] && $hold->fence === 0 && $this->scenario->isSql() && $this->faults->forgot($hold)) {
            $name->forgetWrites();
        }
    }

    private function end(Name $name, Hold $hold, Outcome $outcome): void
    {
        $hold->outcome = $outcome;
        if ($outcome === Outcome::Lost || $outcome === Outcome::Logged) {
            $ranOut = (!$this->scenario->renews() || $hold->mode === Mode::Detached) && $hold->promise <= $this->now;
            $this->failure($hold->pid, $hold->entered, $outcome === Outcome::Lost ? 'losses thrown' : 'releases logged', $ranOut);
        } elseif ($outcome === Outcome::Released && $hold->wasForced) {
            $this->violation(Violation::Revival, (string) $hold);
        }
        if ($hold->wasForced || $hold->mode === Mode::Detached) {
            $this->report->tally($hold->wasForced ? 'holds forced' : 'holds detached');
        }
        $name->dismiss($hold->pid);
        foreach ($hold->conflicts as $conflict) {
            $violation = $conflict->isSettled() ? $conflict->verdict() : null;
            if ($violation !== null) {
                $this->violation($violation, implode(' ', $conflict->holds));
            }
            if ($violation === Violation::Overlap && $conflict->afterFault > 0) {
                $this->breached[$conflict->afterFault] = true;
                $this->report->breaches = count($this->breached);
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
            $name->dismiss($pid);
        }
        $this->faults->bury($pid);
    }

    private function error(int $pid, float $since, bool $isGracePeriod): void
    {
        $ranOut = !$this->scenario->renews() && $since + $this->scenario->lease() <= $this->now;
        $this->failure($pid, $since, 'errors', $ranOut || ($isGracePeriod && $this->faults->mayBeInGracePeriod($since)));
        $this->names[Plan::FORCED]->dismiss($pid);
    }

    /** A loss or an error needs a cause: a fault, a force, a grace period, or the end of a lease that is not renewed. */
    private function failure(int $pid, float $since, string $what, bool $hasCause): void
    {
        $this->report->tally($what);
        if (!$hasCause && !$this->names[Plan::FORCED]->mayHaveBeenForced($pid) && !$this->faults->touched($pid, $since)) {
            $this->violation(Violation::NeedlessFailure, "among the {$what}, by {$pid} between {$since} and {$this->now}");
        }
    }

    /** The frameworks promise no fence and no word of a loss, so only their overlaps are counted. */
    private function violation(Violation $violation, string $example): void
    {
        if ($this->library === Library::SLock || $violation === Violation::Overlap || $violation === Violation::Crash) {
            $this->report->violation($violation, $example);
        }
    }
}
