--TEST--
An ACL without INFO, ROLE and channels is as safe across a restart, a flush and eviction
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$redis = new RedisServer(['user app on >secret ~' . Backend::prefix() . '* +@all -@dangerous', 'maxmemory 3mb', 'maxmemory-policy volatile-ttl']);
Backend::choose('redis', redis_dsn("redis://app:secret@{$redis->address()}", grace: 1.5));
$redis->command('SAVE');
check(outlasts($redis->restart(...), 2.5), 'the hold outlasts an empty restart');
$redis->command('SAVE');
check(outlasts($redis->restart(...), 2.5), 'the hold outlasts a restart from a snapshot');
check(outlasts(static fn() => $redis->command('FLUSHALL'), 1.5), 'the hold outlasts a flush');
check(outlasts(static fn() => fill_cache($redis), 0.5), 'the hold outlasts eviction');
done();
--EXPECT--
ok
