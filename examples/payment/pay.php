<?php

// Pays an order, and charges the card once however often it is run, killed or stopped.
// Arguments: the PDO DSN, the gateway's address and the order.

declare(strict_types=1);

namespace SLock\Examples\Payment;

use function SLock\Examples\execute;

require __DIR__ . '/../sql.php';

/** Only for run.php, which kills or stops the worker here. */
function step(string $name): void
{
    echo "{$name}\n";
    fgets(STDIN);
}

/** Every attempt gets the key that the first one stored. Null if the order is paid. */
function start_payment(\PDO $db, int $order): ?string
{
    /** @var array{?string, ?string} $row */
    $row = execute($db, 'SELECT payment_key, charge FROM orders WHERE id = ?', $order)->fetch(\PDO::FETCH_NUM);
    [$key, $charge] = $row;
    if ($charge !== null) {
        return null;
    }
    $key ??= bin2hex(random_bytes(16));
    execute($db, 'UPDATE orders SET payment_key = ? WHERE id = ?', $key, $order);
    step('chose a key');

    return $key;
}

/** For a key that it has seen, the gateway charges nothing and returns the first charge. */
function charge(string $address, int $order, string $key): string
{
    $gateway = stream_socket_client($address, timeout: 5) ?: throw new \RuntimeException('The gateway is down.');
    stream_set_timeout($gateway, 5);
    fwrite($gateway, "{$order} {$key}\n");
    step('sent the request');

    return trim(fgets($gateway) ?: throw new \RuntimeException('The gateway gave no answer. Try again.'));
}

function finish_payment(\PDO $db, int $order, string $charge): void
{
    if (execute($db, 'SELECT charge FROM orders WHERE id = ?', $order)->fetchColumn() === null) {
        execute($db, 'UPDATE orders SET charge = ? WHERE id = ?', $charge, $order);
        execute($db, 'INSERT INTO shipments (order_id) VALUES (?)', $order);
    }
    step('wrote the charge');
}

$lock = new \SLock();
$db = new \PDO($argv[1]);
$order = (int) $argv[3];

$key = $lock->transaction("order:{$order}", $db, static fn(): ?string => start_payment($db, $order));
if ($key !== null) {
    step('committed the key');
    // No lock is held and no transaction is open, so a gateway that hangs holds up nobody else.
    $charge = charge($argv[2], $order, $key);
    step('got the answer');
    $lock->transaction("order:{$order}", $db, static fn() => finish_payment($db, $order, $charge));
    step('committed the charge');
}
echo "paid\n";
