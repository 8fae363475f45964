<?php

declare(strict_types=1);

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

const USAGE = <<<'TEXT'
    Usage: php php-tests/run.php [OPTION...] [PATH...]

    Runs the phpt files under each PATH (default: all): contract/ once on each back end, the rest once.

      --backend=A,B  Run contract/ only on these: shm, redis, sentinel, cluster, twemproxy, redlock, flock, mysql, postgresql,
                     and, with the extension unloaded, plain-flock and plain-memory
      --valgrind     Run each test's own process under Valgrind
      --jobs=N       Run N tests at a time (default 1). One whose CONFLICTS section says "all", or names the back end,
                     runs alone, at the end
      --times        End with the slowest tests

    Environment:
      SLOCK_SO                  The library (default target/release/libslock.so)
      PHP, PHP_FPM, PHP_CONFIG  The PHP build to test (default: the one running this script)
      MYSQLD                    MySQL's mysqld, to test on instead of MariaDB
      POSTGRES                  The postgres program of the PostgreSQL to test on (default: Debian's)
      SWOOLE_SO                 swoole.so, without which the Swoole tests skip
      REVOLT_AUTOLOAD           An autoloader for revolt/event-loop and amphp/amp, without which their tests skip
      LARAVEL_AUTOLOAD          An autoloader for another Laravel, to test on instead of Debian's
      SLOCK_OLD_SO              A build of SLock 0.3.0, without which the upgrade tests skip
      SLOCK_FIRST_SO            A build of SLock 0.1.0, on which the tests of its Keys and owners then store them
      SLOCK_TEST_SLOW           Set to also run the tests with thousands of processes
      SLOCK_TEST_NO_GRACE       Set to leave grace=0 out of the test servers' DSNs, for a library that lacks that option
    TEXT;

Options::main(USAGE, static function (Options $options): bool {
    $backends = array_keys(Backend::PROGRAMS + Plain::BACKENDS);
    $runner = new Runner($options->choices('backend', $backends) ?? $backends, $options->flag('valgrind'), $options->number('jobs') ?? 1);

    return $runner->run($options->operands ?: [__DIR__], $options->flag('times'));
});
