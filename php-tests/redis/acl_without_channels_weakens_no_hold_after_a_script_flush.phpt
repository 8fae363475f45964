--TEST--
A flush some time after SCRIPT FLUSH admits nobody, whether holder or rival may use channels or not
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
$dsns = ['deaf' => "redis://deaf:secret@{$redis->address()}", 'hearing' => $redis->dsn(grace: null)];
foreach ([['deaf', 'deaf'], ['deaf', 'hearing'], ['hearing', 'deaf']] as [$holding, $asking]) {
    $holder = connected_peer(['dsn' => $dsns[$holding]]);
    $rival = quiet_peer(dsn: $dsns[$asking]);
    $holder->lock('job');
    $redis->command('SCRIPT', 'FLUSH');
    $holder->extend('job');
    $redis->command('FLUSHALL');
    same(false, $rival->tryLock('job'), "a {$asking} rival beside a {$holding} holder");
    same([true, true], [$holder->release('job'), $rival->release($rival->lock('job'))]);
}
done();
--EXPECT--
ok
