--TEST--
The connection opens at the first lock and serves later FPM requests
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
Skip::unlessFpm();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$redis = use_redis();
$fpm = new Fpm(1);
$before = info($redis, 'total_connections_received');
$opened = static function () use ($redis, &$before): int {
    $earlier = $before;
    $before = info($redis, 'total_connections_received');

    return $before - $earlier - 1;
};
same("made\n", $fpm->run('new_lock(); say("made");')->finish());
same(0, $opened(), 'connections for an unused object');

$request = static fn() => same("a\n", $fpm->run('say(briefly(new_lock(ttl: 600))->lock("a"));')->finish());
$request();
same(1, $opened(), 'connections for the first lock');
array_map($request, range(1, 20));
same(0, $opened(), 'connections for later requests');

$redis->restart();
$request();
done();
--EXPECT--
ok
