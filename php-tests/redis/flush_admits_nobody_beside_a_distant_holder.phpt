--TEST--
A holder that is a quarter of a second away outlasts a flush, with channels or without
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
$distant = new Proxy($redis, 0.25);
foreach (['', 'deaf:secret@'] as $login) {
    $holder = connected_peer(['dsn' => "redis://{$login}127.0.0.1:{$distant->port}?timeout=5", 'ttl' => 20]);
    $holder->lock('job');
    $rival = connected_peer()->queue('lock', 'job', PATIENCE);
    $redis->command('FLUSHALL');
    connected_peer();
    kept_out(WATCH, $rival);
    same([true, 'job', true], [$holder->release('job'), $rival->result(), $rival->release('job')]);
}
done();
--EXPECT--
ok
