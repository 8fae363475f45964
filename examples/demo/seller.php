<?php

// One worker: sells until the stock is gone, then prints how many it sold. Arguments: the PDO DSN, and "locked" or "unlocked".

declare(strict_types=1);

namespace SLock\Examples\Demo;

use function SLock\Examples\execute;

require __DIR__ . '/../sql.php';

function sell_one(\PDO $db): bool
{
    $stock = (int) execute($db, 'SELECT stock FROM products WHERE id = 1')->fetchColumn();
    if ($stock === 0) {
        return false;
    }
    usleep(1000); // Stands for prices, limits and coupons.
    execute($db, 'UPDATE products SET stock = ? WHERE id = 1', $stock - 1);

    return true;
}

$lock = new \SLock();
$db = new \PDO($argv[1]);
$db->exec('PRAGMA synchronous = OFF'); // This database needn't survive a power cut.
echo "ready\n";
fgets(STDIN);

$sold = 0;
while ($argv[2] === 'locked' ? $lock->transaction('product:1', $db, sell_one(...)) : sell_one($db)) {
    $sold++;
}
echo $sold, "\n";
