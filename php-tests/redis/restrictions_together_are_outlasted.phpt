--TEST--
A server that has only scripts and commands on keys keeps its holders through a flush and a restart
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$missing = ['INFO', 'HELLO', 'CLIENT', 'SCRIPT', 'TIME', 'SUBSCRIBE', 'PUBLISH', 'PUBSUB', 'BLPOP', 'WAIT', 'CONFIG'];
$redis = use_redis(array_map(static fn(string $command): string => "rename-command {$command} \"\"", $missing), grace: 1);
check(outlasts(static fn() => $redis->command('FLUSHALL'), 1.3), 'the hold outlasts a flush');
$redis->command('SAVE');
check(outlasts($redis->restart(...), 1.3), 'the hold outlasts a restart from a snapshot');
done();
--EXPECT--
ok
