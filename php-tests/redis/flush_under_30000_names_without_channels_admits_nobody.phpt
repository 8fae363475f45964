--TEST--
A holder of 30,000 names that can't subscribe has them all back after a flush before a rival gets one
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
Skip::underValgrind('all its work is done in other processes');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/recovery.php';

$redis = use_settled_redis([NO_CHANNELS]);
$names = many_names(30_000);
$wanted = [$names[0], $names[15_000], $names[29_999]];
$holder = connected_peer(['ttl' => 60]);
$rivals = array_map(static fn(): Peer => connected_peer(), $wanted);
$holder->lockAll($names, PATIENCE);
$redis->command('FLUSHALL');
array_map(static fn(Peer $rival, string $name) => $rival->begin('lock', $name, 2 * PATIENCE), $rivals, $wanted);
$other = connected_peer();
kept_out(WATCH, ...$rivals);
same(30_000, $redis->command('EVAL', 'return #redis.call("KEYS", ARGV[1])', 0, key_of('item:?????')), 'names that are back');
foreach ($wanted as $at => $name) {
    same([true, $name], [$holder->release($name), $rivals[$at]->result()]);
}
done();
--EXPECT--
ok
