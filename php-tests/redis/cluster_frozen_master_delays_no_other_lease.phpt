--TEST--
A frozen master does not hold up the renewal of leases on the others
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$cluster = new RedisCluster(2);
Backend::choose('cluster', $cluster->dsn('timeout=5'));
$names = [];
for ($index = 0; count($names) < 2; $index++) {
    $names[$cluster->masterOf($cluster->slotOf(key_of("n{$index}")))->port] = "n{$index}";
}
[$healthy, $frozen] = $cluster->nodes;
$holder = quiet_peer(ttl: 0.8);
$holder->lockAll(array_values($names));
$frozen->freeze();
throughout(2.5, static fn() => check(value_of($healthy, $names[$healthy->port]) !== null, 'the hold stands'));
same(true, $holder->release($names[$healthy->port]));
lost($holder, $names[$frozen->port]);
done();
--EXPECT--
ok
