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

/** Looks again once it has the lock: whoever held it before has probably filled the cache. */
function rebuild_once(string $file): string
{
    return (new \SLock())->synchronized('cache:report', static fn(): string => cached($file) ?? rebuild($file), timeout: 30);
}

$report = cached($argv[1]);
echo $report === null ? "miss\n" : "hit\n";
$report ??= $argv[2] === 'lock' ? rebuild_once($argv[1]) : rebuild($argv[1]);
echo "{$report}\n";
