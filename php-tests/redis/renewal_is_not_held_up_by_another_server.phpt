--TEST--
A frozen Redis does not cost a process its holds on another
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$frozen = new RedisServer();
use_redis();
$doomed = new_lock(dsn: $frozen->dsn('timeout=2'), ttl: 0.6);
$lock = new_lock(ttl: 0.6);
$doomed->lock('a');
$lock->lock('a');
$frozen->freeze();
throughout(1.5, static fn() => held('a'));
$frozen->thaw();
lost($doomed, 'a');
same(true, $lock->release('a'));
done();
--EXPECT--
ok
