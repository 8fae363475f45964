--TEST--
A forced hold stays lost across a flush or restart, and its successor is kept
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$redis = use_redis(grace: 1);
$operator = new_lock();
foreach ([static fn() => $redis->command('FLUSHALL'), $redis->restart(...)] as $forget) {
    [$forced, $succeeded, $successor] = [new Peer(), new Peer(), new Peer()];
    $forced->lock('a', PATIENCE);
    $succeeded->lock('b');
    $forced->freeze();
    $succeeded->freeze();
    same([true, true, 'b'], [$operator->forceRelease('a'), $operator->forceRelease('b'), $successor->lock('b')]);
    $forget();
    $forced->thaw();
    $succeeded->thaw();
    free('a');
    held('b');
    lost($forced, 'a');
    lost($succeeded, 'b');
    same(true, $successor->release('b'));
}
done();
--EXPECT--
ok
