<?php

declare(strict_types=1);

namespace SLock\Torture;

/** The result of one run. */
final class Report implements \Stringable
{
    private const EXAMPLES = 3;

    public int $holds = 0;

    /** @var array<string, int> By label. */
    public array $faults = [];

    /** @var array<string, int> By label. */
    public array $violations = [];

    /** @var array<string, int> What the faults led to. */
    public array $effects = [];

    /** @var list<string> */
    private array $examples = [];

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

    public function passed(): bool
    {
        return $this->holds > 0 && $this->violations === [];
    }

    public function __toString(): string
    {
        return implode("\n", [
            '  holds: ' . number_format($this->holds),
            '  faults: ' . self::counts($this->faults),
            '  effects: ' . self::counts($this->effects),
            '  violations: ' . self::counts($this->violations),
            ...$this->examples,
        ]);
    }

    /** @param array<string, int> $counts */
    private static function counts(array $counts): string
    {
        arsort($counts);

        return implode('; ', array_map(static fn(string $label): string => "{$label} " . number_format($counts[$label]), array_keys($counts))) ?: 'none';
    }
}
