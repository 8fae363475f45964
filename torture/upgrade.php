<?php

declare(strict_types=1);

namespace SLock\Torture\Upgrade;

use SLock\Testing\Options;

require __DIR__ . '/autoload.php';

const USAGE = <<<'TEXT'
    Usage: php torture/upgrade.php [OPTION...]

    Upgrades from an old libslock.so. The holds that it detached must carry over, with their tokens and fences.

      --rolling=PATH  Upgrade from this library under load. CLI workers are restarted and FPM pools reloaded one at a time,
                      while all lock the same names. Their history must show no two holders and no falling fence.
      --stopped=PATH  Upgrade from this library after its last process has ended
      --backend=A,B   Only these: shm, flock, mysql, postgresql, redis, sentinel, cluster, redlock
      --jobs=N        Run N at a time (default 1)
      --broken        Give the new version another prefix, as if it had changed its keys, to see the test fail

    The new library is SLOCK_SO (default target/release/libslock.so).
    TEXT;

Options::main(USAGE, static fn(Options $options): bool => Campaign::run(Trial::allOf($options), $options->number('jobs') ?? 1));
