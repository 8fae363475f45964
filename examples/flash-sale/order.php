<?php

// One order under FPM: deducts the stock, and rolls it back if the card is declined.

declare(strict_types=1);

namespace SLock\Examples\FlashSale;

require __DIR__ . '/../sql.php';
require __DIR__ . '/Stock.php';

/** @var array{guard: string, product: numeric-string, units: numeric-string, declined: string} $order */
$order = $_GET;
[$product, $units] = [(int) $order['product'], (int) $order['units']];
$stock = new Stock(new \PDO((string) getenv('SHOP_DATABASE'), options: [\PDO::ATTR_PERSISTENT => true]), $order['guard']);

if (!$stock->deduct($product, $units)) {
    echo 'sold out';
} elseif ($order['declined'] === '1') {
    $stock->rollBack($product, $units);
    echo 'declined';
} else {
    echo 'sold';
}
