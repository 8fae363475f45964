<?php

declare(strict_types=1);

namespace SLock\Bench\Report;

use SLock\Bench\Metric;
use SLock\Bench\Result;

/** The results as Markdown: a table for each way of using a lock, and in it a row for each case. */
final class Tables
{
    /** Each table's heading, by the methods of its cases. */
    private const HEADINGS = [
        'inside a request' => 'One lock in an FPM request',
        'whole request' => 'One lock in an FPM request',
        'strace' => 'One lock in an FPM request',
        'new process' => 'One lock in a new process',
        'loop' => 'One process, many locks',
    ];
    private const OTHERWISE = 'Many who want a lock at once';

    /** @param list<Result> $results */
    public static function of(array $results, string $usualOrigin): string
    {
        $rows = array_fill_keys([...array_values(self::HEADINGS), self::OTHERWISE], '');
        foreach ($results as $result) {
            $rows[self::HEADINGS[$result->method['name']] ?? self::OTHERWISE] .= self::row($result, $usualOrigin);
        }
        $text = '';
        foreach (array_filter($rows) as $heading => $lines) {
            $text .= "\n### {$heading}\n\n| Work | Case, method and rounds | SLock | Others |\n|---|---|---|---|\n{$lines}";
        }

        return $text;
    }

    private static function row(Result $result, string $usualOrigin): string
    {
        ['name' => $method, 'rounds' => $rounds, 'note' => $note] = $result->method;
        $origin = $result->origin() === $usualOrigin ? '' : "Measured on {$result->origin()}.";
        [$ours, $others, $leaders] = [[], [], $result->leaders()];
        foreach ($result->figures as $label => $figures) {
            $shown = ($label === 'SLock' ? '' : "{$label}: ") . self::figures($figures);
            if (str_contains($label, 'SLock')) {
                $ours[] = $shown;
            } else {
                $others[] = in_array($label, $leaders, true) ? "**{$shown}**" : $shown;
            }
        }
        $work = rtrim("{$result->title}. {$note}") . rtrim(" {$origin}");

        return "| {$work} | `{$result->name}`, {$method}, {$rounds} | " . implode('<br>', $ours) . ' | ' . implode('<br>', $others) . " |\n";
    }

    /** @param array<string, float> $figures By metric. */
    private static function figures(array $figures): string
    {
        $shown = [];
        foreach ($figures as $name => $value) {
            $metric = Metric::from($name);
            $shown[] = match ($metric) {
                Metric::Time => $metric->format($value),
                Metric::Rate, Metric::Holds, Metric::Cores, Metric::Syscalls => "{$metric->format($value)} {$name}",
                default => "{$name} {$metric->format($value)}",
            };
        }

        return implode(', ', $shown);
    }
}
