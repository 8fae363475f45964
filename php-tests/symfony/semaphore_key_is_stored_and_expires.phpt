--TEST--
Symfony: a semaphore's Key can be stored, and its TTL ends it only when nobody renews it
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

use Symfony\Component\Semaphore\Key;
use Symfony\Component\Semaphore\Semaphore;
use SLock\Bridge\Symfony\SLockSemaphoreStore;

require __DIR__ . '/support.php';

on_back_ends(static function (): void {
    $store = new SLockSemaphoreStore(Backend::dsn(), Backend::prefix());
    $leases = static fn(): array => array_column(new_lock()->inspect('semaphore:pool')['holders'] ?? [], 'remaining');
    $key = new Key('pool', 3, 2);
    (new Semaphore($key, $store, 30, false))->acquire();
    [$stored, $json] = [serialize($key), json_state($key)];
    unset($key);
    $copy = static fn(): Semaphore => new Semaphore(unserialize($stored), $store, 600, false);
    same([true, true, 1], [$copy()->isAcquired(), $copy()->acquire(), free_weight('pool', 3)]);
    between(500, 600, min($leases()), 'lease');
    (new Semaphore(with_json_state(new Key('pool', 3, 2), $json), $store))->release();
    same([false, []], [$copy()->isAcquired(), $leases()]);

    $renewed = semaphores()->createSemaphore('renewed', 2, 2, 0.1);
    $expiring = semaphores(renew: false)->createSemaphore('expiring', 2, 2, 1.0);
    same([true, true], [$renewed->acquire(), $expiring->acquire()]);
    $unrenewed = semaphores(renew: false)->createSemaphore('refreshed', 3, 2);
    $unrenewed->acquire();
    $unrenewed->refresh();
    same(1, free_weight('refreshed', 3));
    (new Peer())->lock('semaphore:expiring');
    same([true, false], [$renewed->isAcquired(), $expiring->isAcquired()]);
    $expiring->release();
});
done();
--EXPECT--
ok
