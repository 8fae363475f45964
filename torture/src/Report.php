<?php

declare(strict_types=1);

namespace SLock\Torture;

/** The result of one run. */
final class Report implements \Stringable
{
    private const EXAMPLES = 3;

    public float $seconds = 0.0;
    public int $holds = 0;

    /** How many of the faults let the servers forget locks. */
    public int $forgettings = 0;

    /** How many of those an overlap followed. */
    public int $breaches = 0;

    /** Why the run could not go on, if so. */
    public ?string $endedEarly = null;

    /** @var array<string, int> By label. */
    public array $faults = [];

    /** @var array<string, int> By label. */
    public array $violations = [];

    /** @var array<string, int> What the faults led to. */
    public array $effects = [];

    /** @var list<string> */
    private array $examples = [];

    /** @param array<string, mixed> $saved Its public properties. */
    public static function restore(array $saved): self
    {
        /** @var array{seconds: float|int, holds: int, forgettings: int, breaches: int, endedEarly: ?string, faults: array<string, int>, violations: array<string, int>, effects: array<string, int>} $saved */
        $report = new self();
        [$report->seconds, $report->holds, $report->forgettings] = [(float) $saved['seconds'], $saved['holds'], $saved['forgettings']];
        [$report->breaches, $report->endedEarly] = [$saved['breaches'], $saved['endedEarly']];
        [$report->faults, $report->violations, $report->effects] = [$saved['faults'], $saved['violations'], $saved['effects']];

        return $report;
    }

    public function fault(Fault $fault): void
    {
        $this->faults[$fault->label()] = ($this->faults[$fault->label()] ?? 0) + 1;
    }

    public function tally(string $effect): void
    {
        $this->effects[$effect] = ($this->effects[$effect] ?? 0) + 1;
    }

    public function violation(Violation $violation, string $example): void
    {
        $label = $violation->label();
        $this->violations[$label] = ($this->violations[$label] ?? 0) + 1;
        if ($this->violations[$label] <= self::EXAMPLES) {
            $this->examples[] = "    {$label}: {$example}";
        }
    }

    public function isComplete(): bool
    {
        return $this->holds > 0 && $this->endedEarly === null;
    }

    /** Adds what summary() shows. */
    public function add(self $other): void
    {
        $this->holds += $other->holds;
        $this->breaches += $other->breaches;
        $this->forgettings += $other->forgettings;
        foreach ($other->violations as $label => $count) {
            $this->violations[$label] = ($this->violations[$label] ?? 0) + $count;
        }
    }

    public function summary(): string
    {
        return number_format($this->holds) . " holds; forgetting faults: {$this->forgetting()}; violations: " . self::counts($this->violations);
    }

    public function __toString(): string
    {
        return implode("\n", [
            sprintf('  seconds: %.0f', $this->seconds),
            "  forgetting faults: {$this->forgetting()}",
            '  holds: ' . number_format($this->holds),
            '  faults: ' . self::counts($this->faults),
            '  effects: ' . self::counts($this->effects),
            '  violations: ' . self::counts($this->violations),
            ...$this->examples,
            ...($this->endedEarly === null ? [] : ["  ended early: {$this->endedEarly}"]),
        ]);
    }

    private function forgetting(): string
    {
        return number_format($this->forgettings) . ($this->breaches === 0 ? '' : ", {$this->breaches} of them followed by an overlap");
    }

    /** @param array<string, int> $counts */
    public static function counts(array $counts): string
    {
        arsort($counts);

        return implode('; ', array_map(static fn(string $label): string => "{$label} " . number_format($counts[$label]), array_keys($counts))) ?: 'none';
    }
}
