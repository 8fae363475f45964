<?php

declare(strict_types=1);

namespace SLock\Bench;

/**
 * What one case measured, kept as build/bench/NAME.json.
 *
 * @phpstan-import-type Verdict from Target
 */
final class Result
{
    /**
     * @param array{date: string, library: string, summary: string} $machine
     * @param array<string, array<string, float>> $figures The medians, by contender and metric.
     * @param list<Verdict> $verdicts
     * @param array<string, list<array<string, float>>> $rounds
     */
    public function __construct(
        public readonly string $name,
        public readonly string $title,
        public readonly array $machine,
        public readonly array $figures,
        public readonly array $verdicts,
        public readonly array $rounds,
    ) {}

    public static function load(string $name): self
    {
        if (!is_file(self::path($name))) {
            throw new \RuntimeException("No result for {$name}: run `php bench/run.php {$name}` first.");
        }
        /** @var array{name: string, title: string, machine: array{date: string, library: string, summary: string}, figures: array<string, array<string, float>>, verdicts: list<Verdict>, rounds: array<string, list<array<string, float>>>} $saved */
        $saved = json_decode((string) file_get_contents(self::path($name)), true, flags: JSON_THROW_ON_ERROR);

        return new self(...$saved);
    }

    public static function discard(string $name): void
    {
        if (is_file(self::path($name))) {
            unlink(self::path($name));
        }
    }

    /** Writes any data beside the results. */
    public static function write(string $name, mixed $data): void
    {
        if (!is_dir(dirname(self::path($name)))) {
            mkdir(dirname(self::path($name)), recursive: true);
        }
        file_put_contents(self::path($name), json_encode($data, JSON_THROW_ON_ERROR | JSON_PRETTY_PRINT | JSON_PRESERVE_ZERO_FRACTION | JSON_INVALID_UTF8_SUBSTITUTE));
    }

    public function save(): void
    {
        self::write($this->name, $this);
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
