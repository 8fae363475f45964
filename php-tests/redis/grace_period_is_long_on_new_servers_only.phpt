--TEST--
A new server makes its first user wait, and says why; one that has long been running only for half a second
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

use SLock\BackendException;

require __DIR__ . '/support/autoload.php';

$old = new RedisServer();
use_redis(grace: null);
$lock = new_lock(ttl: 2);
takes(0.2, 1, static fn() => throws(BackendException::class, static fn() => $lock->lock('a', 0.2), 'grace period', 'grace=0'));
same(true, takes(2, 5, static fn(): bool => $lock->tryLock('a')), 'tryLock waits');
$lock->release('a');
until('the other server is older than a grace period', static fn(): bool => info($old, 'uptime_in_seconds') >= 7);
$old->command('FLUSHALL');
$first = new_lock(dsn: $old->dsn(grace: null), ttl: 2);
same([true, true], takes(0.45, 0.9, static fn(): array => [$first->tryLock('a'), $first->release('a')]));
done();
--EXPECT--
ok
