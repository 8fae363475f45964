<?php

declare(strict_types=1);

namespace SLock\Torture;

use SLock\Testing\Options;
use SLock\Testing\Scratch;

use function SLock\Testing\now;
use function SLock\Testing\say;

require __DIR__ . '/autoload.php';

const USAGE = <<<'TEXT'
    Usage: php torture/run.php [OPTION...]

    Runs a lost-update workload under faults on each back end, and checks its history.

      --backend=A,B    Only these: shm, shm-lease, flock, redis, sentinel, cluster, redlock, mysql
      --seed=N         Seeds the workload and the faults (default: random)
      --seconds=N      Run each for this long. Default: 60, and shm on to 10 million holds and 10,000 kills
      --broken=DEFECT  Plant a defect, to see it caught on shm-lease: overlap, fence, silence, leak
      --keep=DIR       Keep each history and its logs in a new folder under DIR

    The library is SLOCK_SO (default target/release/libslock.so).
    TEXT;

Options::main(USAGE, static function (Options $options): bool {
    $broken = $options->text('broken');
    $defect = $broken === null ? null : Defect::tryFrom($broken) ?? throw new \RuntimeException("Unknown defect {$broken}. See --help.");
    $chosen = $options->text('backend') ?? ($defect === null ? null : Scenario::ShmLease->value);
    $scenarios = $chosen === null ? Scenario::cases() : array_map(
        static fn(string $name): Scenario => Scenario::tryFrom($name) ?? throw new \RuntimeException("Unknown back end {$name}. See --help."),
        explode(',', $chosen),
    );
    $seed = $options->number('seed') ?? random_int(1, 999_999);
    $seconds = $options->number('seconds');
    $keep = $options->text('keep');

    $passed = true;
    foreach ($scenarios as $scenario) {
        say("{$scenario->value}, seed {$seed}");
        $dir = $keep === null ? Scratch::dir() : "{$keep}/{$scenario->value}-{$seed}";
        if ($keep !== null && !@mkdir($dir, recursive: true)) {
            throw new \RuntimeException("Cannot make {$dir}: choose another --keep or --seed.");
        }
        $run = new Run($scenario, $seed, (string) realpath($dir), $defect);
        $start = now();
        $report = $seconds === null && $scenario === Scenario::Shm ? $run->until(60, 10_000_000, 10_000) : $run->until($seconds ?? 60);
        say(sprintf("  seconds: %.0f\n%s", now() - $start, $report));
        $passed = $report->passed() && $passed;
        Scratch::sweep();
        putenv('SLOCK_TEST_HOME');
    }

    return $passed;
});
