--TEST--
A client with grace=0 that comes first after a flush or a restart takes no protection from others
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
$bystander = connected_peer(['dsn' => $redis->dsn(grace: 0)]);
foreach ([static fn() => $redis->command('FLUSHALL'), $redis->restart(...)] as $forget) {
    [$holder, $rival] = [connected_peer(['ttl' => 20]), connected_peer()];
    $holder->lock('job');
    // The holder is stopped only to make sure that it doesn't come first.
    $holder->freeze();
    $forget();
    same(true, $bystander->release($bystander->lock('unrelated')));
    $rival->begin('tryLock', 'job');
    $holder->thaw();
    same([false, true], [$rival->result(), $holder->release('job')], "the rival's try and the holder's release");
}
done();
--EXPECT--
ok
