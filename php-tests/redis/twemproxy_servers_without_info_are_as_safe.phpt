--TEST--
Behind twemproxy, a hold outlasts eviction and a restart on a server that has no INFO or TIME
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server', 'nutcracker');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$proxy = new Twemproxy(1, config: ['rename-command INFO ""', 'rename-command TIME ""']);
use_proxy($proxy);
[$shard] = $proxy->shards;
check(outlasts(static fn() => same(1, $shard->command('DEL', key_of('job'))), 0.5), 'the hold outlasts eviction');
$shard->command('SAVE');
check(outlasts($shard->restart(...), 1.3), 'the hold outlasts a restart from a snapshot');
done();
--EXPECT--
ok
