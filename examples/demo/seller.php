<?php

// One worker: sells until the stock is gone, then prints how many it sold.

declare(strict_types=1);

namespace SLock\Examples\Demo;

function sell_one(string $file): bool
{
    $stock = (int) file_get_contents($file);
    if ($stock === 0) {
        return false;
    }
    usleep(2000); // The payment.
    $draft = $file . (int) getmypid();
    file_put_contents($draft, (string) ($stock - 1));

    return rename($draft, $file);
}

[$file, $mode] = [$argv[1], $argv[2]];
$lock = new \SLock();
echo "ready\n";
fgets(STDIN);

$sold = 0;
while ($mode === 'locked' ? $lock->synchronized('stock', fn(): bool => sell_one($file)) : sell_one($file)) {
    $sold++;
}
echo $sold, "\n";
