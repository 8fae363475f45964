--TEST--
A Redis that runs no scripts is an error that says so
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$redis = use_redis(['user default on nopass ~* +@all -@scripting']);
contains('eval', strtolower(refused(new_lock())->getMessage()));
same([], $redis->command('KEYS', '*'));
done();
--EXPECT--
ok
