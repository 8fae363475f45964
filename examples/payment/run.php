<?php

// A payment that is made once, even by a holder that outlives its lease. Run: php examples/payment/run.php

declare(strict_types=1);

namespace SLock\Examples;

use SLock\Testing\MariaDb;
use SLock\Testing\Process;
use SLock\Testing\RedisServer;

require __DIR__ . '/../support.php';

$redis = new RedisServer();
$db = new MariaDb();
$db->query(<<<'SQL'
    USE slock;
    CREATE TABLE orders (id INT PRIMARY KEY, paid INT NOT NULL DEFAULT 0, fence BIGINT NOT NULL DEFAULT 0);
    CREATE TABLE charges (order_id INT NOT NULL);
    INSERT INTO orders (id) VALUES (1), (2);
    SQL);
$pay = static fn(int $order): Process => start(__DIR__ . '/pay.php', $redis->dsn(), $db->pdoDsn(), (string) $order);
$charges = static fn(int $order): string => $db->query("SELECT COUNT(*) FROM slock.charges WHERE order_id = {$order}");
$report = static fn(Process $payer): string => str_replace("\n", ', ', trim($payer->finish()));

echo "Eight processes pay order 1 at once.\n";
$payers = array_map($pay, array_fill(0, 8, 1));
array_map(static fn(Process $payer) => @$payer->send(), $payers);
$outcomes = array_count_values(array_map($report, $payers));
ksort($outcomes);
foreach ($outcomes as $outcome => $count) {
    echo "  {$count}: {$outcome}\n";
}
echo "  Charges: {$charges(1)}\n\n";

echo "A stalls beyond its lease while it pays order 2.\n";
$stalled = $pay(2);
echo "  A: {$stalled->read()}\n";
$stalled->freeze();
echo "  B: {$report($pay(2))}\n";
$stalled->thaw();
echo "  A: {$report($stalled)}\n";
echo "  Charges: {$charges(2)}\n";
