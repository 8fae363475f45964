--TEST--
A restart from an old snapshot revives no detached hold over the one who adopted it or locked after it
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
[$holder, $rival] = [connected_peer(['ttl' => 20]), connected_peer()];
$names = ['adopted', 'locked anew'];
foreach ($names as $name) {
    $rival->detachAs($rival->lock($name), 'job-7', 3600);
}
$redis->command('SAVE');
same([true, true], [$holder->adopt('adopted', 'job-7'), $holder->releaseDetached('locked anew', 'job-7')]);
$holder->lock('locked anew');
$redis->restart();
$rival->release($rival->lock('another', PATIENCE));
foreach ($names as $name) {
    same([false, false], [$rival->adopt($name, 'job-7'), $rival->tryLock($name)], "a rival's claims on '{$name}'");
    same([true, true], [$holder->release($name), $rival->tryLock($name)], "the release of '{$name}' and the next try");
}
done();
--EXPECT--
ok
