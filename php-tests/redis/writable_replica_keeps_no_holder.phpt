--TEST--
A holder leaves a master that has become a writable replica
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
    $old->command('CONFIG', 'SET', 'replica-read-only', 'no');
    $old->command('REPLICAOF', '127.0.0.2', $old->port);
});
done();
--EXPECT--
ok
