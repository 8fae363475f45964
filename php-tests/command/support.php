<?php

declare(strict_types=1);

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessExtension('pcntl', 'posix');
Backend::freshTable();

/** A command that starts a child, a grandchild in another process group and a daemon, and prints the four pids. */
const FAMILY = <<<'SH'
    trap '' TERM
    echo $$
    sleep 60 & echo $!
    timeout 60 sh -c 'echo $$; exec sleep 60' &
    (setsid sh -c 'echo $$; exec sleep 60' &)
    wait
    SH;

/** @return list<string> */
function slock_command(string ...$arguments): array
{
    return [...Php::command(), dirname(__DIR__, 2) . '/bin/slock', ...$arguments];
}

function slock(string ...$arguments): Process
{
    return new Process(slock_command(...$arguments));
}

/** Checks the exit status, and returns the output and errors. */
function ends_with(int $status, Process $process): string
{
    $output = $process->finish();
    same($status, $process->wait(), "status after: {$output}");

    return $output;
}

/** @return list<int> The pids that a run of FAMILY prints. */
function family(Process $run): array
{
    return array_map(static fn(): int => (int) $run->read(), range(1, 4));
}

/**
 * @param list<int> $pids
 * @return list<int> Those that still run.
 */
function alive(array $pids): array
{
    $runs = static fn(int $pid): bool => preg_match('/\) [^Z] /', (string) @file_get_contents("/proc/{$pid}/stat")) === 1;

    return array_values(array_filter($pids, $runs));
}

function holder_of(string $name): int
{
    return (new \SLock())->inspect($name)['holders'][0]['pid'];
}

function await_waiter(string $name): void
{
    until('slock waits', static fn(): bool => (new \SLock())->inspect($name)['waiters'] !== []);
}
