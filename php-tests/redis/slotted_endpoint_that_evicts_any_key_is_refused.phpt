--TEST--
An endpoint with slots that may evict any key is refused, with the mend
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
Skip::unlessExtension('pcntl');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/stand_ins.php';

foreach ([ServerlessDialect::class, EnterpriseDialect::class] as $dialect) {
    $server = new StandIn($dialect, ['maxmemory 100mb', 'maxmemory-policy allkeys-lru']);
    refused(new_lock(dsn: $server->dsn(grace: null)), 'allkeys-lru', 'noeviction', 'grace=0');
    works(new_lock(dsn: $server->dsn(grace: 0)));
}
done();
--EXPECT--
ok
