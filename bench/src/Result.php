<?php

declare(strict_types=1);

namespace SLock\Bench;

/**
 * What one case measured.
 *
 * @phpstan-import-type Verdict from Target
 */
final class Result
{
    public const JSON = JSON_THROW_ON_ERROR | JSON_PRESERVE_ZERO_FRACTION | JSON_INVALID_UTF8_SUBSTITUTE | JSON_UNESCAPED_SLASHES | JSON_UNESCAPED_UNICODE;

    /** A peer leads if it is better by more than this factor. Less is within the noise. */
    private const LEAD = 1.03;

    /**
     * @param array{name: string, rounds: int, note: string} $method
     * @param array{date: string, summary: string} $machine
     * @param array<string, array<string, float>> $figures The medians, by contender and metric.
     * @param list<Verdict> $verdicts
     */
    public function __construct(
        public readonly string $name,
        public readonly string $title,
        public readonly array $method,
        public readonly array $machine,
        public readonly array $figures,
        public readonly array $verdicts,
    ) {}

    /** @param array<string, mixed> $saved */
    public static function restore(array $saved): self
    {
        /** @var array{name: string, title: string, method: array{name: string, rounds: int, note: string}, machine: array{date: string, summary: string}, figures: array<string, array<string, float>>, verdicts: list<Verdict>} $saved */
        return new self(...$saved);
    }

    /** Keeps raw data as build/bench/NAME.json. */
    public static function write(string $name, mixed $data): void
    {
        if (!is_dir(dirname(self::path($name)))) {
            mkdir(dirname(self::path($name)), recursive: true);
        }
        file_put_contents(self::path($name), json_encode($data, self::JSON | JSON_PRETTY_PRINT));
    }

    public function origin(): string
    {
        return "{$this->machine['date']}: {$this->machine['summary']}";
    }

    /** @return list<string> The peers that beat the first contender in the first metric. */
    public function leaders(): array
    {
        $own = array_values($this->figures)[0];
        $metric = Metric::from((string) array_key_first($own));
        $leaders = [];
        foreach (str_contains((string) array_key_first($this->figures), 'SLock') ? $this->figures : [] as $label => $figures) {
            [$more, $less] = $metric->higherIsBetter() ? [$figures, $own] : [$own, $figures];
            if (!str_contains($label, 'SLock') && $label !== Benchmark::BASELINE && $more[$metric->value] > (self::LEAD * $less[$metric->value])) {
                $leaders[] = $label;
            }
        }

        return $leaders;
    }

    /** @return list<list<string>> A heading, then a row for each contender. */
    public function table(): array
    {
        $metrics = array_keys(array_values($this->figures)[0]);
        $rows = [['', ...$metrics]];
        foreach ($this->figures as $label => $figures) {
            $rows[] = [$label, ...array_map(static fn(string $metric): string => Metric::from($metric)->format($figures[$metric]), $metrics)];
        }

        return $rows;
    }

    /** @return list<string> */
    public function claims(bool $onlyMissed = false): array
    {
        $verdicts = array_filter($this->verdicts, static fn(array $verdict): bool => !$onlyMissed || $verdict['met'] === false);

        return array_values(array_map(static fn(array $verdict): string => $verdict['claim'] . match ($verdict['met']) {
            true => " (target {$verdict['target']}: met)",
            false => " (target {$verdict['target']}: MISSED)",
            null => '',
        }, $verdicts));
    }

    /** @param list<self> $results */
    public static function tally(array $results): string
    {
        $outcomes = array_column(array_merge(...array_map(static fn(self $result): array => $result->verdicts, $results)), 'met');

        return sprintf('Targets met: %d. Missed: %d.', count(array_keys($outcomes, true, true)), count(array_keys($outcomes, false, true)));
    }

    private static function path(string $name): string
    {
        return dirname(__DIR__, 2) . "/build/bench/{$name}.json";
    }
}
