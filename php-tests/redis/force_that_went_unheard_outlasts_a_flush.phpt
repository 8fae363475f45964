--TEST--
A holder that can't hear of a force doesn't take its lock back after a flush
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/recovery.php';

$redis = use_settled_redis(['user deaf on >secret ~* resetchannels +@all']);
$operator = connected_peer();
foreach ([1, 500] as $count) {
    $holder = connected_peer(['dsn' => "redis://deaf:secret@{$redis->address()}", 'ttl' => 60]);
    $names = many_names($count);
    $holder->lockAll([...$names, 'spared']);
    same(true, $operator->forceRelease($names[0]));
    $redis->command('FLUSHALL');
    same([true, false], [$operator->tryLock($names[0]), $operator->tryLock('spared')], "tries beside a holder of {$count}");
    lost($holder, $names[0]);
    same([true, true], [$holder->release('spared'), $operator->release($names[0])]);
    $holder->clean();
}
done();
--EXPECT--
ok
