<?php

declare(strict_types=1);

namespace SLock\Bench;

use SLock\Bench\Measure\Measure;

/** One piece of work, done by several contenders in turn. */
final class Benchmark
{
    /** The contender that shows what the measurement itself costs. */
    public const BASELINE = 'no lock';

    /**
     * @param Measure|non-empty-array<string, Measure> $measure One for all, or one of the same kind for each label.
     * @param array<string, Contender> $contenders By label. Those that use SLock have that word in it.
     * @param list<Target> $targets
     * @param string $note What a reader needs besides the title and the measure's method.
     */
    public function __construct(
        private readonly string $title,
        private readonly Measure|array $measure,
        private readonly array $contenders,
        private readonly array $targets,
        private readonly string $note = '',
    ) {}

    public function run(string $name, bool $quick): Result
    {
        $measures = is_array($this->measure) ? $this->measure : array_fill_keys(array_keys($this->contenders), $this->measure);
        $first = array_values($measures)[0];
        $count = $quick ? 1 : $first->rounds();
        $rounds = $this->rounds($measures, $count);
        Result::write($name, $rounds);
        $figures = array_map(self::medians(...), $rounds);
        $verdicts = array_map(static fn(Target $target): array => $target->judge($figures), $this->targets);
        $method = ['name' => $first->method(), 'rounds' => $count, 'note' => $this->note];

        return new Result($name, $this->title, $method, Machine::describe(), $figures, $verdicts);
    }

    /**
     * Interleaves the contenders, each round in a new order, so that the machine's drift falls on all alike.
     *
     * @param array<string, Measure> $measures
     * @return array<string, list<array<string, float>>>
     */
    private function rounds(array $measures, int $count): array
    {
        $labels = array_keys($this->contenders);
        [$rounds, $trials] = [array_fill_keys($labels, []), []];
        try {
            foreach ($this->contenders as $label => $contender) {
                $trials[$label] = $measures[$label]->prepare($contender);
            }
            for ($round = 0; $round < $count; $round++) {
                shuffle($labels);
                foreach ($labels as $label) {
                    $rounds[$label][] = $trials[$label]();
                }
            }
        } finally {
            array_map(static fn(Measure $measure) => $measure->finish(), $measures);
        }

        return $rounds;
    }

    /**
     * @param list<array<string, float>> $rounds
     * @return array<string, float>
     */
    private static function medians(array $rounds): array
    {
        $medians = [];
        foreach (array_keys($rounds[0]) as $metric) {
            $values = array_map(static fn(array $round): float => $round[$metric], $rounds);
            sort($values);
            // A count of failures shows the worst round, which a median would hide.
            $medians[$metric] = Metric::from($metric)->countsFailures() ? $values[count($values) - 1] : $values[intdiv(count($values), 2)];
        }

        return $medians;
    }
}
