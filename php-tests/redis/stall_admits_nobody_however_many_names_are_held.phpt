--TEST--
After a stall past the lease, no name of a holder of 20 or 3,000 goes to a rival
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/recovery.php';

$redis = use_settled_redis();
foreach ([20, 3000] as $count) {
    $names = many_names($count);
    $wanted = [$names[0], $names[intdiv($count, 2)], $names[$count - 1]];
    $options = ['ttl' => 2, 'prefix' => "of {$count}:"];
    $holder = connected_peer($options);
    $rivals = array_map(static fn(): Peer => connected_peer($options), $wanted);
    $holder->lockAll($names, PATIENCE);
    $redis->freeze();
    usleep(2_600_000);
    array_map(static fn(Peer $rival, string $name) => $rival->begin('lock', $name, PATIENCE), $rivals, $wanted);
    usleep(50_000);
    $redis->thaw();
    kept_out(WATCH, ...$rivals);
    lost($holder, $wanted[2]);
    $holder->clean();
    same($wanted, array_map(static fn(Peer $rival) => $rival->result(), $rivals));
}
done();
--EXPECT--
ok
