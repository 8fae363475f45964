--TEST--
Behind haproxy, a full server keeps its holders, but a full successor ends the old master's grants
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server', 'haproxy');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$fill = static function (RedisServer $server): RedisClient {
    $admin = new RedisClient($server->port);
    $admin->command('CONFIG', 'SET', 'maxclients', 1);

    return $admin;
};
[$old, $new] = [new RedisServer(), new RedisServer()];
$proxy = new HaProxy([$old, $new]);
Backend::choose('redis', $proxy->dsn(grace: 1.0));
$holder = quiet_peer();
$holder->lock('job', PATIENCE);

$admin = $fill($old);
usleep(1_200_000);
same([true, true], [$holder->holds('job'), $holder->tryLock('other')]);
$admin->command('CONFIG', 'SET', 'maxclients', 100);

$admin = $fill($new);
$proxy->turnTo($new);
usleep(1_200_000);
throws(\SLock\BackendException::class, static fn() => $holder->tryLock('third'));
done();
--EXPECT--
ok
