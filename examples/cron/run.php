<?php

// A cron job that never overlaps itself and needs no clean-up after a crash. Run: php examples/cron/run.php

declare(strict_types=1);

namespace SLock\Examples;

require __DIR__ . '/../support.php';

const JOB = __DIR__ . '/job.php';

$first = start(JOB);
echo "02:00 {$first->read()}\n";
echo '02:01 ', start(JOB)->finish();
$first->kill();
echo "      the first run is killed\n";
foreach (['02:02', '02:03'] as $time) {
    $run = start(JOB);
    echo "{$time} {$run->read()}, {$run->finish()}";
}
