--TEST--
Behind twemproxy, a hold outlasts a flush, a restart and a stall of any of its servers
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server', 'nutcracker');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$proxy = new Twemproxy(2);
use_proxy($proxy);
foreach ($proxy->shards as $shard) {
    $name = name_on($proxy, $shard);
    check(outlasts(static fn() => $shard->command('FLUSHALL'), 1.3, name: $name), 'the hold outlasts a flush');
    $shard->command('SAVE');
    check(outlasts($shard->restart(...), 1.3, name: $name), 'the hold outlasts a restart from a snapshot');
}
$stall = static function () use ($shard): void {
    $shard->freeze();
    usleep(2_600_000);
    $shard->thaw();
};
same(false, outlasts($stall, 1, ttl: 1, name: $name), 'the holder is sure after a stall longer than its lease');
done();
--EXPECT--
ok
