<?php

// Pays one order at most once. Arguments: the Redis DSN, the PDO DSN and the order.

declare(strict_types=1);

namespace SLock\Examples\Payment;

use function SLock\Examples\execute;

require __DIR__ . '/../sql.php';

/** Records the fence, which shuts out every earlier holder, and only then reads the order. */
function is_unpaid(\PDO $db, int $order, int $fence): bool
{
    execute($db, 'UPDATE orders SET fence = ? WHERE id = ? AND fence < ?', $fence, $order, $fence);

    return execute($db, 'SELECT paid FROM orders WHERE id = ?', $order)->fetchColumn() === 0;
}

/** False if a later holder has recorded its fence meanwhile. */
function charge(\PDO $db, int $order, int $fence): bool
{
    $db->beginTransaction();
    $update = execute($db, 'UPDATE orders SET paid = paid + 1 WHERE id = ? AND fence = ?', $order, $fence);
    if ($update->rowCount() === 0) {
        $db->rollBack();

        return false;
    }
    execute($db, 'INSERT INTO charges (order_id) VALUES (?)', $order);

    return $db->commit();
}

$lock = new \SLock($argv[1], timeout: 20, ttl: 2);
$db = new \PDO($argv[2]);
$order = (int) $argv[3];

$name = $lock->lock("payment:{$order}");
$fence = $lock->fence($name);
if (is_unpaid($db, $order, $fence)) {
    echo "found it unpaid\n";
    fgets(STDIN); // Stands for slow work, during which the process may stall.
    echo charge($db, $order, $fence) ? "charged\n" : "the database refused its write\n";
} else {
    echo "already paid\n";
}
try {
    $lock->release($name);
} catch (\SLock\LostException) {
    echo "was told that it had lost the lock\n";
}
