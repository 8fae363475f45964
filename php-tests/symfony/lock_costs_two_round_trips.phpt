--TEST--
Symfony: acquire and release take one round trip each, for a lock and for a semaphore of any weight
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$proxy = new Proxy(new RedisServer());
Backend::choose('redis', $proxy->dsn());
ini_set('slock.ttl', '600');
$cases = [
    'write' => [static fn() => symfony()->createLock('job'), 'acquire'],
    'read' => [static fn() => symfony()->createLock('job'), 'acquireRead'],
    'weight' => [static fn() => semaphores()->createSemaphore('pool', 100, 30), 'acquire'],
];
foreach ($cases as $case => [$create, $method]) {
    // The first round loads the scripts, and any round may meet a renewal.
    $trips = array_map(static function () use ($proxy, $create, $method): int {
        $proxy->requests();
        $lock = $create();
        same(true, $lock->{$method}(true));
        $lock->release();
        unset($lock);

        return count($proxy->requests());
    }, range(1, 9));
    sort($trips);
    same(2, $trips[4], $case);
}
done();
--EXPECT--
ok
