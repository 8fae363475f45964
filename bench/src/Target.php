<?php

declare(strict_types=1);

namespace SLock\Bench;

/**
 * A bound on one contender's figure, or on its ratio to a peer's.
 *
 * @phpstan-type Verdict array{claim: string, target: string, met: ?bool}
 */
final class Target
{
    private function __construct(
        private readonly Metric $metric,
        private readonly string $subject,
        private readonly ?string $peer,
        private readonly ?float $least = null,
        private readonly ?float $most = null,
    ) {}

    /** At least $factor times better than the peer. Without a factor the ratio is only shown. */
    public static function beats(string $peer, ?float $factor, Metric $metric = Metric::Time, string $subject = 'SLock'): self
    {
        return new self($metric, $subject, $peer, least: $factor);
    }

    /** At most $factor times the peer's time. */
    public static function within(string $peer, float $factor, Metric $metric = Metric::Time, string $subject = 'SLock'): self
    {
        return new self($metric, $subject, $peer, most: $factor);
    }

    public static function reaches(float $least, Metric $metric): self
    {
        return new self($metric, 'SLock', null, least: $least);
    }

    /**
     * @param array<string, array<string, float>> $figures By contender and metric.
     * @return Verdict
     */
    public function judge(array $figures): array
    {
        $own = $figures[$this->subject][$this->metric->value];
        $peer = $this->peer === null ? 1.0 : $figures[$this->peer][$this->metric->value];
        // A gain in time reads best as "3x lower", anything else as a plain multiple.
        $inverted = $this->most === null && !$this->metric->higherIsBetter() && $own < $peer;
        $advantage = $this->metric->higherIsBetter() ? fdiv($own, $peer) : fdiv($peer, $own);
        $value = $inverted ? $advantage : fdiv($own, $peer);
        [$unit, $relation] = $this->peer === null ? ['', ''] : ['x', ($inverted ? ' lower than ' : ' that of ') . $this->peer];
        $direction = $this->metric->higherIsBetter() ? '' : ' lower';
        [$target, $met] = match (true) {
            $this->least !== null => ["at least {$this->least}{$unit}{$direction}", $advantage >= $this->least],
            $this->most !== null => ["at most {$this->most}{$unit}", $value <= $this->most],
            default => ['none', null],
        };

        return ['claim' => "{$this->subject}: {$this->metric->value} " . Metric::digits($value) . $unit . $relation, 'target' => $target, 'met' => $met];
    }
}
