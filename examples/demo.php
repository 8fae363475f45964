<?php

// Workers sell one stock, first without a lock and then with one. Run: php examples/demo.php

declare(strict_types=1);

namespace SLock\Examples;

use SLock\Testing\Process;
use SLock\Testing\Scratch;

require __DIR__ . '/support.php';

const WORKERS = 8;
const STOCK = 100;

function sell(string $mode): int
{
    $stock = Scratch::file('stock', (string) STOCK);
    $sellers = array_map(static fn(): Process => start(__DIR__ . '/demo/seller.php', $stock, $mode), range(1, WORKERS));
    array_map(static fn(Process $seller) => $seller->expect('ready'), $sellers);
    array_map(static fn(Process $seller) => $seller->send('go'), $sellers);

    return array_sum(array_map(static function (Process $seller): int {
        $sold = $seller->read();

        return is_numeric($sold) ? (int) $sold : throw new \RuntimeException("A seller failed: {$sold}{$seller->finish()}");
    }, $sellers));
}

printf("%d workers sell a stock of %d: each reads it, takes a payment and writes it back.\n\n", WORKERS, STOCK);
foreach (['unlocked' => 'Without a lock:', 'locked' => 'With SLock:'] as $mode => $label) {
    $sold = sell($mode);
    printf("%-15s sold %d, oversold %d\n", $label, $sold, $sold - STOCK);
}
