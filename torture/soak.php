<?php

declare(strict_types=1);

namespace SLock\Torture;

use SLock\Testing\Options;

use function SLock\Testing\say;

require __DIR__ . '/autoload.php';

const SOAK_USAGE = <<<'TEXT'
    Usage: php torture/soak.php [OPTION...]

    Checks that memory, descriptors, threads and Redis keys stay flat while names come and go.

      --requests=N  FPM requests (default 1000000). Each takes ten new names on shared memory and
                    one on Redis. One long script then takes as many on shared memory, at least a million.

    The library is SLOCK_SO (default target/release/libslock.so).
    TEXT;

Options::main(SOAK_USAGE, static function (Options $options): bool {
    $requests = $options->number('requests') ?? 1_000_000;
    $problems = [...Soak::fpm($requests), ...Soak::longRequest(max(1_000_000, 10 * $requests))];
    say('problems: ' . (implode('; ', $problems) ?: 'none'));

    return $problems === [];
});
