<?php

declare(strict_types=1);

namespace SLock\Bench\Report;

use SLock\Bench\Result;

/** The published results: bench/results.json, and from it the generated part of docs/benchmarks.md and its chart. */
final class Document
{
    private const MARKER = "<!-- `make bench` rewrites all that follows. -->\n";

    /** @var array<string, Result> By name. */
    private array $results = [];

    private readonly string $root;

    /** @param list<string> $names Of all cases, in their order. */
    public function __construct(private readonly array $names)
    {
        $this->root = dirname(__DIR__, 3);
        $path = "{$this->root}/bench/results.json";
        /** @var list<array<string, mixed>> $saved */
        $saved = is_file($path) ? json_decode((string) file_get_contents($path), true, flags: JSON_THROW_ON_ERROR) : [];
        foreach (array_map(Result::restore(...), $saved) as $result) {
            $this->results[$result->name] = $result;
        }
    }

    public function publish(Result $result): void
    {
        $this->results[$result->name] = $result;
        $this->write();
    }

    /** A case that fails now must not keep its earlier figures. */
    public function withdraw(string $name): void
    {
        unset($this->results[$name]);
        $this->write();
    }

    public function write(): void
    {
        $results = array_values(array_filter(array_map(fn(string $name): ?Result => $this->results[$name] ?? null, $this->names)));
        $lines = array_map(static fn(Result $result): string => (string) json_encode($result, Result::JSON), $results);
        file_put_contents("{$this->root}/bench/results.json", "[\n" . implode(",\n", $lines) . "\n]\n");
        $method = explode(self::MARKER, (string) file_get_contents("{$this->root}/docs/benchmarks.md"))[0];
        file_put_contents("{$this->root}/docs/benchmarks.md", $method . self::MARKER . ($results === [] ? '' : $this->body($results)));
        file_put_contents("{$this->root}/docs/benchmarks.svg", Chart::draw($this->results));
    }

    /** @param non-empty-list<Result> $results */
    private function body(array $results): string
    {
        $runs = array_count_values(array_map(static fn(Result $result): string => $result->origin(), $results));
        $usual = (string) array_search(max($runs), $runs, true);
        $missing = array_diff($this->names, array_keys($this->results));
        $absent = $missing === [] ? '' : ' Not measured: `' . implode('`, `', $missing) . '`.';

        return "\n## Results\n\n" . wordwrap("Measured on {$usual}.{$absent}", 120) . "\n" . Tables::of($results, $usual);
    }
}
