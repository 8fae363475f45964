<?php

// One order hangs while it holds a product's lock. Run: php examples/flash-sale/stall.php

declare(strict_types=1);

namespace SLock\Examples\FlashSale;

use SLock\Testing\FastCgiRequest;
use SLock\Testing\Fpm;
use SLock\Testing\MariaDb;

use function SLock\Testing\free_port;
use function SLock\Testing\now;

use const SLock\Testing\PATIENCE;

require __DIR__ . '/../support.php';

const POOL = 6;
const STOCK = 40;

$db = new MariaDb();
$db->query('CREATE TABLE slock.products (id INT PRIMARY KEY, stock INT NOT NULL)');
$address = 'tcp://127.0.0.1:' . free_port();
putenv("SHOP_DATABASE={$db->pdoDsn()}");
putenv("SHOP_GATEWAY={$address}");
$fpm = new Fpm(POOL);
$gateway = stream_socket_server($address) ?: throw new \RuntimeException("Cannot listen on {$address}.");
$answer = static fn(FastCgiRequest $request): string => str_replace("\n", ', then ', trim($request->finish()));

printf("On %d FPM workers, one order hangs in a call to another service. %d more arrive, and then a visitor to the home page.\n", POOL, POOL - 1);
foreach (['none', 'maxHold alone', 'maxHold, maxWaiters and onLost'] as $limits) {
    $db->query('REPLACE INTO slock.products VALUES (1, ' . STOCK . ')');
    $hung = $fpm->request(__DIR__ . '/checkout.php', ['limits' => $limits, 'hangs' => 1]);
    $call = stream_socket_accept($gateway, PATIENCE) ?: throw new \RuntimeException("The order failed: {$hung->finish()}");
    $orders = array_map(static fn(): FastCgiRequest => $fpm->request(__DIR__ . '/checkout.php', ['limits' => $limits]), range(2, POOL));

    $start = now();
    $home = $answer($fpm->request(__DIR__ . '/home.php'));
    $seconds = now() - $start;
    $outcomes = array_count_values(array_map($answer, $orders));
    ksort($outcomes);

    fwrite($call, "approved\n");
    $late = $answer($hung);
    $sold = ($outcomes['sold'] ?? 0) + substr_count($late, 'sold');
    $deducted = STOCK - (int) $db->query('SELECT stock FROM slock.products');

    echo "\nLimits: {$limits}\n";
    printf("  The home page:    %s, after %.3f s\n", $home, $seconds);
    echo '  The other orders: ', implode(', ', array_map(static fn(string $outcome, int $count): string => "{$count} {$outcome}", array_keys($outcomes), $outcomes)), "\n";
    echo "  The hung order:   {$late}\n";
    echo "  The books:        {$sold} sold, {$deducted} deducted\n";
}
