--TEST--
An acquire that reaches Redis after its caller gave up is never renewed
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

$redis = use_redis();
$proxy = new Proxy($redis);
$lock = new_lock(dsn: $proxy->dsn('timeout=0.1'), ttl: 0.5);
works($lock);
$proxy->cut();
throws(BackendException::class, static fn() => $lock->tryLock('a'));
check($proxy->mend() > 0, 'the acquire was withheld');
works($lock);
same(false, $lock->release('a'));
same('a', briefly(new_lock())->lock('a', 1.5));
done();
--EXPECT--
ok
