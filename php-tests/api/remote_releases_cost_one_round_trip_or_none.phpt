--TEST--
On a distant Redis a destructor waits for nothing, and lockAll() and clean() for one round trip each
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$redis = new RedisServer();
$proxy = new Proxy($redis, delay: 0.2);
Backend::choose('redis', $redis->dsn());
$lock = new_lock(dsn: $proxy->dsn());
$lock->synchronized(['warm', 'up'], fn() => null);
takes(0.2, 0.39, fn() => $lock->lockAll(range(1, 100)));
takes(0.2, 0.39, $lock->clean(...));
free(1, 100);

$lock->lockAll(['a', 'forced']);
(new Peer())->forceRelease('forced');
$log = error_log_of(function () use (&$lock, $proxy): void {
    takes(0.0, 0.1, function () use (&$lock): void {
        $lock = null;
    });
    $observer = new_lock(dsn: $proxy->dsn());
    until('the loss is logged', fn(): bool => $observer->inspect('a') === null && file_get_contents(ini_get('error_log')) !== '');
});
contains('"forced" was lost', $log);
done();
--EXPECT--
ok
