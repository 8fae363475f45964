--TEST--
A cluster keeps records under a volatile policy, and is refused under allkeys unless the DSN accepts the risk
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$cluster = new RedisCluster(2, config: ['maxmemory 20mb', 'maxmemory-policy volatile-lru']);
Backend::choose('cluster', $cluster->dsn(grace: 0.5));
$master = $cluster->masterOf($cluster->slotOf(key_of('job')));
check(outlasts(static fn() => $master->command('DEL', key_of('job')), 0.8), 'the hold outlasts eviction');
$cluster = new RedisCluster(2, config: ['maxmemory 20mb', 'maxmemory-policy allkeys-lru']);
refused(new_lock(dsn: $cluster->dsn(grace: null)), 'allkeys-lru', 'volatile-*', 'grace=0');
works(new_lock(dsn: $cluster->dsn()));
done();
--EXPECT--
ok
