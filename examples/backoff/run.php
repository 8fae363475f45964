<?php

// tryLock() with exponential backoff. Run: php examples/backoff/run.php

declare(strict_types=1);

namespace SLock\Examples;

use SLock\Testing\Child;

require __DIR__ . '/../support.php';

$holder = new Child('$lock = new SLock(); say($lock->lock("import")); hear();');
$holder->expect('import');

echo "Three tries, while another process keeps the lock:\n", start(__DIR__ . '/retry.php', '3')->finish();

echo "\nUp to twenty, and the holder leaves after the fourth:\n";
$patient = start(__DIR__ . '/retry.php', '20');
for ($try = 1; $try <= 4; $try++) {
    echo $patient->read(), "\n";
}
$holder->finish();
echo $patient->finish();
