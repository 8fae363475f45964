<?php

declare(strict_types=1);

namespace SLock\Bench\Report;

use SLock\Bench\Result;

/** Rewrites the generated part of docs/benchmarks.md, and its chart. */
final class Document
{
    private const MARKER = "<!-- `php bench/run.php docs` rewrites all that follows. -->\n";

    /** @param list<string> $names */
    public static function regenerate(array $names): int
    {
        $results = array_map(Result::load(...), $names);
        if (count(array_unique(array_map(static fn(Result $result): string => $result->machine['library'], $results))) > 1) {
            throw new \RuntimeException('The saved results are of different builds of the library: run `php bench/run.php` whole.');
        }
        $docs = dirname(__DIR__, 3) . '/docs';
        $method = explode(self::MARKER, (string) file_get_contents("{$docs}/benchmarks.md"))[0];
        file_put_contents("{$docs}/benchmarks.md", $method . self::MARKER . self::overview($results) . implode('', array_map(self::section(...), $results)));
        file_put_contents("{$docs}/benchmarks.svg", Chart::draw(array_combine($names, $results)));
        echo "Wrote docs/benchmarks.md and docs/benchmarks.svg.\n";

        return 0;
    }

    /** @param list<Result> $results */
    private static function overview(array $results): string
    {
        $machine = $results[0]->machine;
        $missed = '';
        foreach ($results as $result) {
            $missed .= self::bullets($result->claims(onlyMissed: true), "`{$result->name}`: ");
        }
        $measured = wordwrap("Measured on {$machine['date']}: {$machine['summary']}.", 110);

        return "\n## Results\n\n{$measured}\n\n" . Result::tally($results) . "\n" . ($missed === '' ? '' : "\n{$missed}");
    }

    private static function section(Result $result): string
    {
        $rows = $result->table();
        $rows[0][0] = "`{$result->name}`";
        $lines = array_map(static fn(array $row): string => '| ' . implode(' | ', $row) . " |\n", $rows);
        array_splice($lines, 1, 0, ['|---|' . str_repeat('--:|', max(0, count($rows[0]) - 1)) . "\n"]);

        return "\n### {$result->title}\n\n" . implode('', $lines) . "\n" . self::bullets($result->claims());
    }

    /** @param list<string> $lines */
    private static function bullets(array $lines, string $lead = ''): string
    {
        return implode('', array_map(static fn(string $line): string => "- {$lead}{$line}\n", $lines));
    }
}
