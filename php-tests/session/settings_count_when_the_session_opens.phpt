--TEST--
The lock follows session.save_handler and session.save_path, also if they change after the handler is made
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

Skip::unlessExtension('redis');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$redis = new RedisServer();
[$onRedis, $onHost] = [new \SLock($redis->dsn()), new \SLock()];
$start = function (string $before, string $module, string $path): Child {
    $made = 'require_once ' . var_export(dirname(__DIR__, 2) . '/bridge/autoload.php', true) . '; $made = new SLock\Bridge\Session\LockingHandler(new SessionHandler());';
    $code = $made . 'ini_set("session.save_handler", $argv[1]);' . register('$made') . 'session_start(["save_path" => $argv[2]]); say("started"); hear();';

    return new Child($code, [$module, $path], session_ini(['session.save_handler' => $before]));
};
$changes = [
    ['files', 'redis', "tcp://{$redis->address()}", $onRedis],
    ['files', 'redis', $redis->address(), $onRedis],
    ['files', 'redis', "{$redis->socket}?persistent=0", $onRedis],
    ['rediscluster', 'redis', "unix://{$redis->socket}", $onRedis],
    ['redis', 'files', Scratch::dir(), $onHost],
];
foreach ($changes as [$before, $module, $path, $place]) {
    $child = $start($before, $module, $path);
    $child->expect('started');
    same($child->pid, $place->inspect(lock_of())['holders'][0]['pid'] ?? null, $path);
    same('', $child->finish());
}
foreach (['files', 'redis'] as $before) {
    contains('this host only', $start($before, 'rediscluster', 'seed[]=' . ($cluster ??= new RedisCluster())->nodes[0]->address())->finish());
}
done();
--EXPECT--
ok
