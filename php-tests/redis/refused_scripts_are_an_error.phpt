--TEST--
Where Redis runs no scripts, the error says so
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

use_redis(['user default on nopass ~* +@all -@scripting']);
$lock = new_lock();
throws(BackendException::class, static fn() => $lock->tryLockShared('a'), 'scripts');
refused($lock, 'scripts');
done();
--EXPECT--
ok
