<?php

// An order that calls another service while it holds the product's lock. That service may hang.
// It shows the limits on a hold. To charge a card, see ../payment/pay.php.

declare(strict_types=1);

namespace SLock\Examples\FlashSale;

use SLock\LostException;
use SLock\QueueFullException;
use SLock\TimeoutException;

use function SLock\Examples\execute;

require __DIR__ . '/../sql.php';

/** @var array{limits: string, hangs?: string} $order */
$order = $_GET;
$lock = match ($order['limits']) {
    'none' => new \SLock(),
    'maxHold alone' => new \SLock(maxHold: 2),
    default => new \SLock(maxHold: 2, maxWaiters: 2, onLost: static fn(LostException $lost) => throw $lost),
};
$db = new \PDO((string) getenv('SHOP_DATABASE'));

try {
    $lock->synchronized('product:1', static function () use ($db, $order): void {
        $stock = (int) execute($db, 'SELECT stock FROM products WHERE id = 1')->fetchColumn();
        if (isset($order['hangs'])) {
            fgets(stream_socket_client((string) getenv('SHOP_GATEWAY')) ?: throw new \RuntimeException('The service is down.'));
        }
        execute($db, 'UPDATE products SET stock = ? WHERE id = 1', $stock - 1);
        echo "sold\n";
    }, timeout: 3);
} catch (QueueFullException) {
    http_response_code(503);
    echo "turned away\n";
} catch (TimeoutException) {
    http_response_code(503);
    echo "timed out\n";
} catch (LostException) {
    echo "lost the lock\n";
}
