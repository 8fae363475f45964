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

/**
 * Runs slock doctor under the test's prefix, so that other tests count as other applications.
 *
 * @param list<string> $wrapper
 * @return array<string, mixed> Its report.
 */
function doctor(int $status, array $arguments = [], array $ini = [], array $wrapper = []): array
{
    $command = [...Php::command($ini + ['slock.prefix' => Backend::prefix()], lean: true), dirname(__DIR__, 2) . '/bin/slock'];

    return json_decode(ends_with($status, new Process([...$wrapper, ...$command, 'doctor', '--json', ...$arguments])), true, flags: JSON_THROW_ON_ERROR);
}

/** The messages and mends of a report's findings of that level and check. */
function found(array $report, string $level, string $check): string
{
    $matching = array_filter($report['findings'], static fn(array $finding): bool => [$finding['level'], $finding['check']] === [$level, $check]);

    return implode("\n", array_map(static fn(array $finding): string => "{$finding['message']} {$finding['mend']}", $matching));
}

/** The report that a health page of this pool gives. */
function health(Fpm $pool): array
{
    $page = 'require ' . var_export(dirname(__DIR__, 2) . '/bridge/autoload.php', true) . '; echo json_encode(SLock\Bridge\Doctor\Doctor::examine());';

    return json_decode($pool->run($page)->finish(), true, flags: JSON_THROW_ON_ERROR);
}

/** @return list<string> A wrapper that takes the harness's slock.dsn away, so that PHP runs on the default. */
function without_dsn_setting(): array
{
    $script = 'grep -v ^slock.dsn "$4" > "$0"; php=$1; shift 4
        for word; do shift; case $word in slock.dsn=*) word=slock.log= ;; esac; set -- "$@" "$word"; done
        exec "$php" -n -c "$0" "$@"';

    return ['sh', '-c', $script, Scratch::file('php.ini')];
}
