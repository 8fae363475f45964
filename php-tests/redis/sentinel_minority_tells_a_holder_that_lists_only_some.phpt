--TEST--
A holder that is cut off with the old master and the only Sentinel in its DSN is told before a rival gets in
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
Skip::unless(Network::isAvailable(), 'needs root, ip and nft to split a network');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/recovery.php';

$network = new Network();
$set = new RedisSentinel();
use_settled($set->dsn(grace: null), 'sentinel');
$listing = static fn(int $count): string => 'redis+sentinel://'
    . implode(',', array_map(static fn(RedisServer $sentinel): string => $sentinel->address(), array_slice($set->sentinels, 0, $count)))
    . '/' . RedisSentinel::MASTER;
[$holders, $rivals] = [[], []];
foreach ([1, 2, 3] as $count) {
    $holders[$count] = connected_peer(['dsn' => $listing($count)], $network->minority());
    $holders[$count]->lock("job {$count}");
    $rivals[$count] = connected_peer();
}
$network->split([$set->nodes[0], $set->sentinels[0]], [...$set->nodes, ...$set->sentinels]);
await_master($set->nodes[1]);
array_walk($rivals, static fn(Peer $rival, int $count) => $rival->begin('lock', "job {$count}", PATIENCE));
foreach ($holders as $count => $holder) {
    told_before($holder, $rivals[$count], "job {$count}");
    $holder->begin('lock', 'another', 0.5);
}
same([1 => false, false, false], array_map(was_granted(...), $holders), 'grants by the old master');
done();
--EXPECT--
ok
