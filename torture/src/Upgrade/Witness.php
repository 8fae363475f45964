<?php

declare(strict_types=1);

namespace SLock\Torture\Upgrade;

use SLock\Torture\Checker;
use SLock\Torture\Event;
use SLock\Torture\History;
use SLock\Torture\Report;
use SLock\Torture\Scenario;

/**
 * Judges the workers' history, which is a plain file and owes nothing to either version of SLock.
 *
 * @phpstan-import-type Record from History
 */
final class Witness
{
    public readonly Report $report;

    /** How often a name went from a holder of one version to a holder of the other. */
    public int $handovers = 0;

    private readonly History $history;
    private readonly Checker $checker;

    /** @var array<int, int> By pid. */
    private array $holds = [];

    /** @var array<int, bool> By pid. */
    private array $upgraded = [];

    /** @var array<int, bool> Whether the latest holder ran the new version, by name. */
    private array $latest = [];

    public function __construct(private readonly Trial $trial)
    {
        $this->report = new Report();
        $this->history = $trial->history();
        // No server is disturbed, so every back end is held to the rule of shared memory: only a holder's death excuses an overlap.
        $this->checker = new Checker(Scenario::Shm, $this->report);
    }

    /** Notes which version a worker runs, while it lives. True for the new one. */
    public function meet(int $pid): bool
    {
        return $this->upgraded[$pid] = $this->trial->isUpgraded($pid);
    }

    public function holdsOf(int $pid): int
    {
        return $this->holds[$pid] ?? 0;
    }

    /** Reads what was recorded since the last call, and throws if anything has gone wrong. */
    public function check(): void
    {
        $this->history->replay($this->read(...));
        $errors = (string) @file_get_contents("{$this->trial->dir}/errors");
        if ($this->report->violations !== [] || $errors !== '') {
            throw new \RuntimeException("after {$this->report->holds} holds and {$this->handovers} handovers:\n{$errors}" . (string) strstr((string) $this->report, '  violations:'));
        }
    }

    /** @param Record $record */
    private function read(array $record): void
    {
        $this->checker->read($record);
        if ($record['event'] === Event::Enter->value) {
            ['pid' => $pid, 'name' => $name] = $record;
            $upgraded = $this->upgraded[$pid] ?? $this->meet($pid);
            $this->holds[$pid] = $this->holdsOf($pid) + 1;
            $this->handovers += (int) (($this->latest[$name] ?? $upgraded) !== $upgraded);
            $this->latest[$name] = $upgraded;
        }
    }
}
