<?php

// A card is charged once, at whichever step the worker is killed or stopped. Run: php examples/payment/run.php

declare(strict_types=1);

namespace SLock\Examples\Payment;

use SLock\Testing\Process;
use SLock\Testing\Scratch;

use function SLock\Examples\execute;
use function SLock\Examples\start;

require __DIR__ . '/../support.php';
require __DIR__ . '/../sql.php';

/** The steps of pay.php, each with whether a transaction is open then. */
const STEPS = [
    'chose a key' => true,
    'committed the key' => false,
    'sent the request' => false,
    'got the answer' => false,
    'wrote the charge' => true,
    'committed the charge' => false,
];

function run_until(Process $worker, string $step): void
{
    while ($worker->read() !== $step) {
        $worker->send();
    }
}

function run_to_end(Process $worker): void
{
    $output = $worker->finish();
    if (!str_ends_with($output, "paid\n")) {
        throw new \RuntimeException("A worker failed: {$output}");
    }
}

/** @param \Closure(): Process $pay */
function kill_and_retry(\Closure $pay, string $step): void
{
    $worker = $pay();
    run_until($worker, $step);
    $worker->kill();
    run_to_end($pay());
}

/**
 * The retry overtakes the stopped worker, unless it has to wait for that one's transaction.
 *
 * @param \Closure(): Process $pay
 */
function stop_and_retry(\Closure $pay, string $step): void
{
    $worker = $pay();
    run_until($worker, $step);
    $worker->freeze();
    $retry = $pay();
    if (STEPS[$step]) {
        $worker->thaw();
        run_to_end($worker);
        run_to_end($retry);
    } else {
        run_to_end($retry);
        $worker->thaw();
        run_to_end($worker);
    }
}

[$dsn, $ledger] = ['sqlite:' . Scratch::file('shop.sqlite'), Scratch::file('ledger')];
$db = new \PDO($dsn);
$db->exec('CREATE TABLE orders (id INT PRIMARY KEY, payment_key TEXT, charge TEXT); CREATE TABLE shipments (order_id INT)');
$address = start(__DIR__ . '/gateway.php', $ledger)->read();

printf("A worker pays an order, and a second worker retries.\n\n%-40s %7s %9s\n", 'The first is', 'charges', 'shipments');
$order = 0;
foreach (['killed' => kill_and_retry(...), 'stopped' => stop_and_retry(...)] as $fate => $disturb) {
    foreach (array_keys(STEPS) as $step) {
        execute($db, 'INSERT INTO orders (id) VALUES (?)', ++$order);
        $disturb(static fn(): Process => start(__DIR__ . '/pay.php', $dsn, $address, (string) $order), $step);
        $charges = count(array_keys(explode("\n", (string) file_get_contents($ledger)), (string) $order, true));
        $shipments = (int) execute($db, 'SELECT COUNT(*) FROM shipments WHERE order_id = ?', $order)->fetchColumn();
        printf("%-40s %7d %9d\n", "{$fate} after it {$step}", $charges, $shipments);
    }
}
