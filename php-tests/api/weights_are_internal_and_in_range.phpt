--TEST--
weighHolds() is only on an internal subclass, refuses a weight out of range, and says whether the back end has weights
--SKIPIF--
<?php
require __DIR__ . '/../support/autoload.php';
SLock\Testing\Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

same(false, method_exists(\SLock::class, 'weighHolds'));
$weigh = static fn(string $dsn, int $weight): bool => (new \SLock\Internal\WeightedLocker($dsn))->weighHolds($weight);
foreach ([-1, 0, 65_536] as $weight) {
    contains('between 1 and 65535', throws(\ValueError::class, static fn() => $weigh('memory://', $weight))->getMessage());
}
$redis = new RedisServer();
same([false, true], [$weigh('memory://', 2), $weigh($redis->dsn(), 65_535)]);
done();
--EXPECT--
ok
