<?php

declare(strict_types=1);

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

const USAGE = <<<'TEXT'
    Usage: php php-tests/run.php [OPTION...] [PATH...]

    Runs the phpt files under each PATH (default: all): contract/ once on each back end, the rest once.

      --backend=A,B  Run contract/ only on these: shm, redis, sentinel, cluster, redlock, flock, mysql
      --valgrind     Run each test's own process under Valgrind
      --jobs=N       Run N tests at a time (default 1)

    Environment:
      SLOCK_SO                  The library (default target/release/libslock.so)
      PHP, PHP_FPM, PHP_CONFIG  The PHP build to test (default: the one running this script)
      SWOOLE_SO                 swoole.so, without which the Swoole tests skip
      SLOCK_TEST_SLOW           Set to also run the test with 4,096 processes
    TEXT;

$backends = array_keys(Backend::PROGRAMS);
$valgrind = false;
$jobs = 1;
$paths = [];
try {
    foreach (array_slice($argv, 1) as $argument) {
        [$option, $value] = explode('=', $argument, 2) + [1 => ''];
        match (true) {
            $option === '--help' => exit(USAGE . "\n"),
            $option === '--backend' => $backends = explode(',', $value),
            $option === '--jobs' && (int) $value > 0 => $jobs = (int) $value,
            $argument === '--valgrind' => $valgrind = true,
            str_starts_with($argument, '-') => throw new \RuntimeException("Bad option {$argument}. See --help."),
            default => $paths[] = $argument,
        };
    }
    $unknown = array_diff($backends, array_keys(Backend::PROGRAMS));
    if ($unknown !== []) {
        throw new \RuntimeException('Unknown back end "' . implode(',', $unknown) . '". See --help.');
    }
    $status = (new Runner($backends, $valgrind, $jobs))->run($paths === [] ? [__DIR__] : $paths) ? 0 : 1;
} catch (\RuntimeException $error) {
    fwrite(STDERR, $error->getMessage() . "\n");
    $status = 2;
}
Scratch::sweep();

exit($status);
