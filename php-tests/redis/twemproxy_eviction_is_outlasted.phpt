--TEST--
Behind twemproxy, a hold outlasts eviction under any policy
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server', 'nutcracker');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

foreach (['volatile-ttl', 'allkeys-random'] as $policy) {
    $proxy = new Twemproxy(2, config: ['maxmemory 3mb', "maxmemory-policy {$policy}"]);
    use_proxy($proxy);
    check(outlasts(static fn() => fill_cache($proxy->shardOf(key_of('job'))), 1.3), "the hold outlasts {$policy}");
}
done();
--EXPECT--
ok
