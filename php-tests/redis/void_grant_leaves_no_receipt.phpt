--TEST--
Giving back a void grant does not vouch for the hold that follows it
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$redis = use_redis();
$lock = new_lock(ttl: 600);
works($lock);
$redis->command('FLUSHALL');
$lock->lock('a');
$redis->command('SET', key_of('a'), 'theirs');
lost($lock, 'a');
done();
--EXPECT--
ok
