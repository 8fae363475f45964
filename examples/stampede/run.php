<?php

// Many requests miss one cache entry at the same moment. Run: php examples/stampede/run.php

declare(strict_types=1);

namespace SLock\Examples\Stampede;

use SLock\Testing\Process;
use SLock\Testing\Scratch;

use function SLock\Examples\start;

require __DIR__ . '/../support.php';

const REQUESTS = 8;

function visit(string $title, string $cache, string $guard): void
{
    $pages = array_map(static fn(): Process => start(__DIR__ . '/page.php', $cache, $guard), range(1, REQUESTS));
    // No query ends until every request has looked in the cache.
    $misses = count(array_filter($pages, static fn(Process $page): bool => $page->read() === 'miss'));
    array_map(static fn(Process $page) => @$page->send(), $pages);
    $output = implode('', array_map(static fn(Process $page): string => $page->finish(), $pages));
    printf("%-22s %6d %8d %7d\n", $title, $misses, substr_count($output, 'ran the query'), substr_count($output, 'orders today'));
}

printf("%-22s %6s %8s %7s\n", REQUESTS . ' requests at once', 'misses', 'queries', 'served');
visit('no lock', Scratch::dir() . '/report', 'no lock');
$cache = Scratch::dir() . '/report';
visit('SLock', $cache, 'lock');
visit('SLock, cache filled', $cache, 'lock');
