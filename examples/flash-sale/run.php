<?php

// The same 1,000 orders against FPM and MariaDB, under six guards. Run: php examples/flash-sale/run.php

declare(strict_types=1);

namespace SLock\Examples\FlashSale;

use SLock\Testing\FastCgiRequest;
use SLock\Testing\Fpm;
use SLock\Testing\MariaDb;

use function SLock\Testing\now;

use const SLock\Testing\PATIENCE;

require __DIR__ . '/../support.php';
require __DIR__ . '/Stock.php';

const ORDERS = 1000;
const PRODUCTS = 32;
const UNITS = 40;
const WORKERS = 16;

/** @return list<array{product: int, units: int, declined: bool}> Low ids are the most wanted, and one card in ten is declined. */
function orders(): array
{
    mt_srand(1);

    return array_map(static fn(): array => [
        'product' => (int) (PRODUCTS * ((mt_rand(0, 999) / 1000) ** 3)) + 1,
        'units' => mt_rand(1, 3),
        'declined' => mt_rand(1, 10) === 1,
    ], range(1, ORDERS));
}

/**
 * Keeps one request in flight for each worker.
 *
 * @param list<array{product: int, units: int, declined: bool}> $orders
 * @return array{array<int, int>, list<float>} The units sold of each product, and the seconds that each order took.
 */
function place(Fpm $fpm, string $guard, array $orders): array
{
    [$sold, $latencies, $flying, $sentAt, $next] = [array_fill(1, PRODUCTS, 0), [], [], [], 0];
    while (count($latencies) < count($orders)) {
        for (; count($flying) < WORKERS && $next < count($orders); $next++) {
            $sentAt[$next] = now();
            $flying[$next] = $fpm->request(__DIR__ . '/order.php', ['guard' => $guard, ...$orders[$next]]);
        }
        $answered = FastCgiRequest::answered($flying, (int) PATIENCE) ?: throw new \RuntimeException('FPM stopped answering.');
        foreach ($answered as $index => $request) {
            unset($flying[$index]);
            $sold[$orders[$index]['product']] += match ($answer = $request->finish()) {
                'sold' => $orders[$index]['units'],
                'sold out', 'declined' => 0,
                default => throw new \RuntimeException("An order failed: {$answer}"),
            };
            $latencies[] = now() - $sentAt[$index];
        }
    }

    return [$sold, $latencies];
}

$db = new MariaDb();
$db->query('CREATE TABLE slock.products (id INT PRIMARY KEY, stock INT NOT NULL, locked_stock INT NOT NULL)');
putenv("SHOP_DATABASE={$db->pdoDsn()}");
$fpm = new Fpm(WORKERS);
$orders = orders();
$restock = sprintf('USE slock; REPLACE INTO products SELECT seq, %d, 0 FROM seq_1_to_%d', UNITS, PRODUCTS);

// Opens the workers' connections, so that the first guard does not pay for them.
$db->query($restock);
place($fpm, 'SLock per product', array_slice($orders, 0, 100));

printf("%d orders for %d products of %d units each, on %d FPM workers.\n\n", ORDERS, PRODUCTS, UNITS, WORKERS);
printf("%-20s %9s %9s %6s %9s  %s\n", 'Guard', 'orders/s', 'p99 ms', 'sold', 'oversold', 'books');
foreach (Stock::GUARDS as $guard) {
    $db->query($restock);
    $start = now();
    [$sold, $latencies] = place($fpm, $guard, $orders);
    $rate = ORDERS / (now() - $start);
    sort($latencies);
    $oversold = array_sum(array_map(static fn(int $units): int => max(0, $units - UNITS), $sold));
    $books = implode("\n", array_map(static fn(int $units): string => (UNITS - $units) . "\t{$units}", $sold));
    $agree = $books === $db->query('SELECT stock, locked_stock FROM slock.products ORDER BY id');
    printf("%-20s %9.0f %9.1f %6d %9d  %s\n", $guard, $rate, $latencies[(int) (ORDERS * 0.99)] * 1000, array_sum($sold), $oversold, $agree ? 'right' : 'wrong');
}
