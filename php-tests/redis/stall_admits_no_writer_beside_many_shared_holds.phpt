--TEST--
After a stall past the lease, no name of a reader of 600 goes to a writer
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
$names = many_names(600);
$wanted = [$names[0], $names[300], $names[599]];
$holder = connected_peer(['ttl' => 2]);
array_map($holder->lockShared(...), $names);
$rivals = array_map(static fn(string $name): Peer => connected_peer()->queue('lock', $name, PATIENCE), $wanted);
$redis->freeze();
usleep(2_600_000);
$redis->thaw();
kept_out(WATCH, ...$rivals);
$holder->clean();
same($wanted, array_map(static fn(Peer $rival) => $rival->result(), $rivals));
done();
--EXPECT--
ok
