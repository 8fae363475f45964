--TEST--
lockAll and clean of 500 names take a round trip each
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$proxy = new Proxy(use_redis(), delay: 0.02);
$lock = new_lock(dsn: $proxy->dsn(), ttl: 600);
works($lock);
takes(0.02, 1, static fn() => $lock->lockAll(range(1, 500)));
held(1, 250, 500);
takes(0.02, 1, $lock->clean(...));
free(1, 250, 500);
done();
--EXPECT--
ok
