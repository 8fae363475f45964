<?php

// A job for a crontab. For a command that is not PHP: slock run --skip nightly-report -- COMMAND

declare(strict_types=1);

$lock = new SLock();
if (!$lock->tryLock('nightly-report')) {
    exit("skipped: an earlier run is still going\n");
}

echo "started\n";
fgets(STDIN); // Stands for the work. The lock lasts as long as it does, and ends with the process.
echo "finished\n";
