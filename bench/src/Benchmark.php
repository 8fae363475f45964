<?php

declare(strict_types=1);

namespace SLock\Bench;

use SLock\Bench\Measure\Measure;

/** One piece of work, done by several contenders in turn. */
final class Benchmark
{
    /**
     * @param array<string, Contender> $contenders By label.
     * @param list<Target> $targets
     */
    public function __construct(
        private readonly string $title,
        private readonly Measure $measure,
        private readonly array $contenders,
        private readonly array $targets,
    ) {}

    public function run(string $name): Result
    {
        $rounds = $this->rounds();
        $figures = array_map(self::medians(...), $rounds);
        $verdicts = array_map(static fn(Target $target): array => $target->judge($figures), $this->targets);

        return new Result($name, $this->title, Machine::describe(), $figures, $verdicts, $rounds);
    }

    /**
     * Interleaves the contenders, each round in a new order, so that the machine's drift falls on all alike.
     *
     * @return array<string, list<array<string, float>>>
     */
    private function rounds(): array
    {
        $labels = array_keys($this->contenders);
        $rounds = array_fill_keys($labels, []);
        try {
            $trials = array_map($this->measure->prepare(...), $this->contenders);
            for ($round = 0; $round < $this->measure->rounds(); $round++) {
                shuffle($labels);
                foreach ($labels as $label) {
                    $rounds[$label][] = $trials[$label]();
                }
            }
        } finally {
            $this->measure->finish();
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
            $medians[$metric] = $values[intdiv(count($values), 2)];
        }

        return $medians;
    }
}
