<?php

// A page whose cached report has expired. Arguments: the cache file, and "lock" or "no lock".

declare(strict_types=1);

namespace SLock\Examples\Stampede;

function cached(string $file): ?string
{
    return is_file($file) ? (string) file_get_contents($file) : null;
}

function rebuild(string $file): string
{
    fgets(STDIN); // Stands for a slow query.
    echo "ran the query\n";
    $report = '42 orders today';
    // Readers take no lock, so the entry must appear in one step.
    $draft = "{$file}." . (int) getmypid();
    file_put_contents($draft, $report);
    rename($draft, $file);

    return $report;
}

function report(string $file): string
{
    return (new \SLock())->singleFlight('cache:report', static fn(): ?string => cached($file), static fn(): string => rebuild($file), timeout: 30);
}

$cached = cached($argv[1]);
echo $cached === null ? "miss\n" : "hit\n";
echo $argv[2] === 'lock' ? report($argv[1]) : $cached ?? rebuild($argv[1]), "\n";
