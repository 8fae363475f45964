<?php

declare(strict_types=1);

namespace SLock\Bench\Report;

use SLock\Bench\Result;

/** Prints results to the terminal. */
final class Console
{
    public static function show(Result $result, float $seconds): void
    {
        printf("%s: %s (%.0f s)\n", $result->name, $result->title, $seconds);
        self::table($result->table());
        foreach ($result->claims() as $claim) {
            echo "  > {$claim}\n";
        }
        echo "\n";
    }

    /** @param list<Result> $results */
    public static function summarize(array $results): void
    {
        echo Result::tally($results), "\n";
        foreach ($results as $result) {
            foreach ($result->claims(onlyMissed: true) as $claim) {
                echo "  {$result->name}: {$claim}\n";
            }
        }
    }

    /** @param list<list<string>> $rows The first column is set left, the others right. */
    public static function table(array $rows): void
    {
        $widths = [];
        foreach ($rows as $row) {
            foreach ($row as $column => $cell) {
                $widths[$column] = max($widths[$column] ?? 0, self::width($cell));
            }
        }
        foreach ($rows as $row) {
            foreach ($row as $column => $cell) {
                $padding = str_repeat(' ', max(0, $widths[$column] - self::width($cell)));
                echo '  ', $column === 0 ? $cell . $padding : $padding . $cell;
            }
            echo "\n";
        }
    }

    private static function width(string $cell): int
    {
        return strlen((string) preg_replace('/./u', '.', $cell));
    }
}
