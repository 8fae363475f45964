<?php

declare(strict_types=1);

namespace SLock\Torture\Money;

use SLock\Testing\Options;

use function SLock\Testing\say;

require __DIR__ . '/autoload.php';

const USAGE = <<<'TEXT'
    Usage: php torture/money.php [OPTION...]

    Moves money between accounts through transaction() while the lock and the database fail, and audits the books.

      --database=A,B  Only these: sqlite, mysql, postgresql, pgbouncer
      --seed=N        Seeds the transfers and the faults (default: random)
      --seconds=N     Run each for this long, and until every fault has struck (default 30)
      --broken        Trust synchronized() instead, to see the audit fail

    The library is SLOCK_SO (default target/release/libslock.so).
    TEXT;

Options::main(USAGE, static function (Options $options): bool {
    [$seed, $passed] = [$options->number('seed') ?? random_int(1, 999_999), true];
    foreach ($options->choices('database', Bank::DATABASES) ?? Bank::DATABASES as $database) {
        say("{$database}, seed {$seed}");
        $passed = (new Run(new Bank($database), $seed, $options->flag('broken')))->run($options->number('seconds') ?? 30) && $passed;
    }

    return $passed;
});
