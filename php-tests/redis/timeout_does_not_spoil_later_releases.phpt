--TEST--
After a step has timed out, later releases still succeed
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

$proxy = new Proxy(new RedisServer());
$lock = new_lock(dsn: $proxy->dsn('timeout=0.2'), ttl: 600);
works($lock);
$lock->lock('held');
$proxy->cut();
throws(BackendException::class, static fn() => $lock->inspect('held'));
$proxy->mend();
same(true, $lock->release('held'));
for ($round = 0; $round < 200; $round++) {
    $lock->lock('a');
    same(true, $lock->release('a'));
}
done();
--EXPECT--
ok
