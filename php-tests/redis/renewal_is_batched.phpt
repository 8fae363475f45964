--TEST--
A thousand holds are renewed in a few round trips
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$redis = new RedisServer();
$proxy = new Proxy($redis);
$lock = new_lock(dsn: $proxy->dsn(), ttl: 1.5);
$names = array_map(static fn(int $number): string => "n{$number}", range(1, 1000));
array_map($lock->lock(...), $names);
$proxy->requests();
throughout(2, static fn() => same(1000, $redis->command('EXISTS', ...array_map(key_of(...), $names))));
between(1, 200, count($proxy->requests()), 'round trips');
same(array_fill(0, 1000, true), array_map($lock->release(...), $names));
done();
--EXPECT--
ok
