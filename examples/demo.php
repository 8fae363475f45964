<?php

// Workers sell a stock that is kept in SQLite, without a lock and then through transaction(). Run: php examples/demo.php

declare(strict_types=1);

namespace SLock\Examples;

use SLock\Testing\Process;
use SLock\Testing\Scratch;

require __DIR__ . '/support.php';

const WORKERS = 8;
const STOCK = 100;

function sell(string $mode): int
{
    $dsn = 'sqlite:' . Scratch::file('shop.sqlite');
    (new \PDO($dsn))->exec('CREATE TABLE products (id INT PRIMARY KEY, stock INT); INSERT INTO products VALUES (1, ' . STOCK . ')');
    $sellers = array_map(static fn(): Process => start(__DIR__ . '/demo/seller.php', $dsn, $mode), range(1, WORKERS));
    array_map(static fn(Process $seller) => $seller->expect('ready'), $sellers);
    array_map(static fn(Process $seller) => $seller->send('go'), $sellers);

    return array_sum(array_map(static function (Process $seller): int {
        $sold = $seller->read();

        return is_numeric($sold) ? (int) $sold : throw new \RuntimeException("A seller failed: {$sold}{$seller->finish()}");
    }, $sellers));
}

printf("%d workers sell a stock of %d in SQLite: each reads it, checks the order and writes it back.\n\n", WORKERS, STOCK);
foreach (['unlocked' => 'Without a lock:', 'locked' => 'With transaction():'] as $mode => $label) {
    $sold = sell($mode);
    printf("%-19s sold %d, oversold %d\n", $label, $sold, $sold - STOCK);
}
