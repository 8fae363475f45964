--TEST--
A holder leaves a master that has become a replica and answers MASTERDOWN
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
Skip::unlessNamespaces();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/moving_host.php';

follows_host_name(static function (RedisServer $old): void {
    $old->command('CONFIG', 'SET', 'replica-serve-stale-data', 'no');
    $old->command('REPLICAOF', '127.0.0.1', free_port());
    throws(\RuntimeException::class, static fn() => $old->command('GET', 'any'), 'MASTERDOWN');
});
done();
--EXPECT--
ok
