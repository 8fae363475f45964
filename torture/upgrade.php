<?php

declare(strict_types=1);

namespace SLock\Torture\Upgrade;

use SLock\Testing\Options;

require __DIR__ . '/autoload.php';

const USAGE = <<<'TEXT'
    Usage: php torture/upgrade.php [OPTION...] OLD_LIBRARY...

    Upgrades from each old libslock.so under load. CLI workers are restarted and FPM pools reloaded one at a time, while all
    lock the same names. Their history must show no two holders and no falling fence, and detached holds must carry over.

      --backend=A,B  Only these: shm, flock, mysql, redis, sentinel, cluster, redlock
      --jobs=N       Run N at a time (default 1)
      --broken       Give the new version another prefix, as if it had changed its keys, to see the test fail

    The new library is SLOCK_SO (default target/release/libslock.so).
    TEXT;

Options::main(USAGE, static fn(Options $options): bool => Campaign::run(Trial::allOf($options), $options->number('jobs') ?? 1));
