--TEST--
Symfony: acquire and release take one round trip each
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
foreach (['acquire', 'acquireRead'] as $method) {
    // The first round loads the scripts, and any round may meet a renewal.
    $trips = array_map(static function () use ($proxy, $method): int {
        $proxy->requests();
        $lock = symfony()->createLock('job');
        $lock->{$method}(true);
        $lock->release();
        unset($lock);

        return count($proxy->requests());
    }, range(1, 9));
    sort($trips);
    same(2, $trips[4], $method);
}
done();
--EXPECT--
ok
