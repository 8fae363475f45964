<?php

declare(strict_types=1);

namespace SLock\Bench;

/**
 * A bound on one contender's figure, or on its ratio to a peer's.
 *
 * @phpstan-type Verdict array{claim: string, target: string, peer: ?string, metric: string, met: ?bool}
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

    /** At most $factor times the peer's figure. */
    public static function within(string $peer, float $factor, Metric $metric = Metric::Time, string $subject = 'SLock'): self
    {
        return new self($metric, $subject, $peer, most: $factor);
    }

    public static function atLeast(float $least, Metric $metric): self
    {
        return new self($metric, 'SLock', null, least: $least);
    }

    public static function atMost(float $most, Metric $metric): self
    {
        return new self($metric, 'SLock', null, most: $most);
    }

    /**
     * @param array<string, array<string, float>> $figures By contender and metric.
     * @return Verdict
     */
    public function judge(array $figures): array
    {
        $own = $figures[$this->subject][$this->metric->value];
        $claim = "{$this->subject}: {$this->metric->value}";
        $verdict = ['peer' => $this->peer, 'metric' => $this->metric->value];
        if ($this->peer === null) {
            $target = ($this->most === null ? 'at least ' : 'at most ') . $this->metric->format($this->most ?? $this->least ?? 0.0);

            return ['claim' => $claim, 'target' => $target, 'met' => $own >= ($this->least ?? -INF) && $own <= ($this->most ?? INF), ...$verdict];
        }
        $peer = $figures[$this->peer][$this->metric->value];
        // A gain in time reads best as "3x lower", anything else as a plain multiple.
        $inverted = $this->most === null && !$this->metric->higherIsBetter() && $own < $peer;
        $advantage = $this->metric->higherIsBetter() ? fdiv($own, $peer) : fdiv($peer, $own);
        $ratio = $inverted ? $advantage : fdiv($own, $peer);
        [$target, $met] = match (true) {
            $this->least === 1.0 => ['level or better', $advantage >= 1.0],
            $this->least !== null => ["at least {$this->least}x" . ($this->metric->higherIsBetter() ? '' : ' lower'), $advantage >= $this->least],
            $this->most !== null => ["at most {$this->most}x", $ratio <= $this->most],
            default => ['none', null],
        };

        return ['claim' => "{$claim} " . Metric::digits($ratio) . ($inverted ? 'x lower than ' : 'x that of ') . $this->peer, 'target' => $target, 'met' => $met, ...$verdict];
    }
}
