<?php

declare(strict_types=1);

namespace SLock\Torture;

/** The published runs: torture/results.json, and from it the tables in docs/evidence.md. */
final class Publication
{
    private const BEGIN = "<!-- `make torture ARGS=--publish` rewrites from here. -->\n";
    private const END = "<!-- To here. -->\n";

    /** What is done to the workers, by the heading of its column. All other faults are done to the servers. */
    private const WORKER_FAULTS = ['SIGKILL' => Fault::Kill, 'SIGSTOP' => Fault::Stop, 'Fork' => Fault::Fork, 'Exit or fatal' => Fault::Quit, 'FPM reload' => Fault::Reload];

    /** @var array<string, array<string, Report>> By library and back end. */
    private array $reports = [];

    private readonly string $root;

    public function __construct()
    {
        $this->root = dirname(__DIR__, 2);
        $path = "{$this->root}/torture/results.json";
        /** @var array<string, array<string, array<string, mixed>>> $saved */
        $saved = is_file($path) ? json_decode((string) file_get_contents($path), true, flags: JSON_THROW_ON_ERROR) : [];
        foreach ($saved as $library => $runs) {
            $this->reports[$library] = array_map(Report::restore(...), $runs);
        }
    }

    /** Replaces that library's last run on that back end, whatever this one found. */
    public function publish(Library $library, Scenario $scenario, Report $report): void
    {
        $this->reports[$library->name][$scenario->value] = $report;
        file_put_contents("{$this->root}/torture/results.json", json_encode($this->reports, JSON_THROW_ON_ERROR | JSON_PRETTY_PRINT) . "\n");
        $page = (string) file_get_contents("{$this->root}/docs/evidence.md");
        [$before, $after] = [explode(self::BEGIN, $page)[0], explode(self::END, $page)[1] ?? ''];
        file_put_contents("{$this->root}/docs/evidence.md", $before . self::BEGIN . $this->comparison() . $this->details() . "\n" . self::END . $after);
    }

    private function comparison(): string
    {
        $rows = [['Locks', 'Back end', 'Seconds', 'Holds', 'Forgetting faults', 'Followed by an overlap', 'Overlaps']];
        foreach (Library::cases() as $library) {
            $total = new Report();
            foreach ($this->runs($library) as $backend => $report) {
                if (Scenario::from($backend)->isRedis()) {
                    $rows[] = [$library->name, "`{$backend}`", number_format($report->seconds), ...self::overlaps($report)];
                    $total->add($report);
                }
            }
            if ($total->holds > 0) {
                $rows[] = ["**{$library->name}**", '**all**', '', ...array_map(static fn(string $cell): string => "**{$cell}**", self::overlaps($total))];
            }
        }

        return self::table($rows, 2);
    }

    private function details(): string
    {
        $workers = [['Back end', ...array_keys(self::WORKER_FAULTS), 'Violations of any kind']];
        $servers = [['Back end', 'Faults on the servers', 'Effects']];
        $labels = array_map(static fn(Fault $fault): string => $fault->label(), array_values(self::WORKER_FAULTS));
        foreach ($this->runs(Library::SLock) as $backend => $report) {
            // The table above has the others' lengths.
            $name = "`{$backend}`" . (Scenario::from($backend)->isRedis() ? '' : ', ' . number_format($report->holds) . ' holds in ' . number_format($report->seconds) . ' s');
            $counts = array_map(static fn(string $label): string => number_format($report->faults[$label] ?? 0), $labels);
            $workers[] = [$name, ...$counts, Report::counts($report->violations) . ($report->endedEarly === null ? '' : '; the run ended early')];
            $servers[] = ["`{$backend}`", Report::counts(array_diff_key($report->faults, array_flip($labels))), Report::counts($report->effects)];
        }

        return count($workers) === 1 ? '' : "\nSLock's runs in detail:\n" . self::table($workers, 1) . self::table($servers, 3);
    }

    /** @return array<string, Report> In the order of the scenarios. */
    private function runs(Library $library): array
    {
        $runs = [];
        foreach (Scenario::cases() as $scenario) {
            $runs[$scenario->value] = $this->reports[$library->name][$scenario->value] ?? null;
        }

        return array_filter($runs);
    }

    /** @return list<string> */
    private static function overlaps(Report $report): array
    {
        $counts = [$report->holds, $report->forgettings, $report->breaches, $report->violations[Violation::Overlap->label()] ?? 0];

        return array_map(static fn(int $count): string => number_format($count), $counts);
    }

    /**
     * @param list<list<string>> $rows
     * @param int $words How many columns are set left.
     */
    private static function table(array $rows, int $words): string
    {
        $lines = array_map(static fn(array $row): string => '| ' . implode(' | ', $row) . " |\n", $rows);
        array_splice($lines, 1, 0, ['|' . str_repeat('---|', max(0, $words)) . str_repeat('--:|', max(0, count($rows[0]) - $words)) . "\n"]);

        return "\n" . implode('', $lines);
    }
}
