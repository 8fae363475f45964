--TEST--
On one endpoint that refuses keys of two slots, many names are taken, renewed and released
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

foreach (['noeviction', 'volatile-lru'] as $policy) {
    $cluster = new RedisCluster(1, config: ["maxmemory-policy {$policy}"]);
    Backend::choose('redis', $cluster->nodes[0]->dsn());
    $lock = new_lock(ttl: 0.6);
    $lock->lockAll(['a', 'b', 'c']);
    throughout(1.2, static fn() => held('a', 'b', 'c'));
    hands_over($lock, new Peer());
    same('', error_log_of($lock->clean(...)));
    free('a', 'b', 'c');
}
done();
--EXPECT--
ok
