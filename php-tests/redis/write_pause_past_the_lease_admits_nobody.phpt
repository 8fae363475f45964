--TEST--
A pause of writes that outlasts the lease lets in none of those who ask during it
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/recovery.php';

$redis = use_settled_redis();
outlasts_rivals(static fn() => $redis->command('CLIENT', 'PAUSE', 2600, 'WRITE'), 2.6, ttl: 2);
done();
--EXPECT--
ok
