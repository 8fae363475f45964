--TEST--
A script that cleans up and exits while one master is frozen frees its holds on the others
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
Backend::choose('cluster', $cluster->dsn());
$names = [];
for ($index = 0; count($names) < 2; $index++) {
    $names[$cluster->masterOf($cluster->slotOf(key_of("n{$index}")))->port] = "n{$index}";
}
[$healthy, $frozen] = $cluster->nodes;
$peer = new Peer(['dsn' => $cluster->dsn('timeout=0.3'), 'ttl' => 600], ['error_log' => Scratch::file('errors.log')]);
// The newest hold is released first.
$peer->lock($names[$healthy->port]);
$peer->lock($names[$frozen->port]);
$frozen->freeze();
$peer->clean();
$peer->finish();
same(null, value_of($healthy, $names[$healthy->port]));
done();
--EXPECT--
ok
