--TEST--
Without a DSN, sessions that hosts share are never locked on one host only
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

Skip::unlessExtension('redis');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$tls = new Certificates();
$redis = new RedisServer(['user app on >pw ~* &* +@all'], password: 'a b&c', tls: $tls);
$auth = 'auth=' . urlencode('a b&c');
$code = register('new SLock\Bridge\Session\LockingHandler(new SessionHandler())') . 'session_start(); say("started"); hear();';
$start = fn(string $path, array $ini = []) => new Child($code, ini: session_ini($ini + ['session.save_handler' => 'redis', 'session.save_path' => $path]));
$databases = [
    "tcp://{$redis->address()}?{$auth}&persistent=1&prefix=app:&weight=2, tcp://{$redis->address()}?{$auth}&database=1" => 0,
    "tcp://{$redis->address()}?auth[]=app&auth[]=pw&database=2" => 2,
    "unix://{$redis->socket}?auth[user]=app&auth[pass]=pw&database=3" => 3,
    "tls://127.0.0.1:{$redis->tlsPort}?{$auth}" => 0,
];
foreach ($databases as $path => $database) {
    $child = $start($path, ['openssl.cafile' => $tls->ca]);
    $child->expect('started');
    same($child->pid, (new \SLock($redis->dsn(database: $database)))->inspect(lock_of())['holders'][0]['pid'] ?? null, $path);
    same('', $child->finish());
}

$locks = new RedisServer();
$child = $start("tcp://{$redis->address()}?{$auth}", ['slock.dsn' => $locks->dsn()]);
$child->expect('started');
same(1, $locks->command('EXISTS', 'sl:' . lock_of()), 'a slock.dsn that hosts share is used');

$cluster = new RedisCluster();
$child = $start("seed[]={$cluster->nodes[0]->address()}", ['session.save_handler' => 'rediscluster']);
contains('slock.dsn locks on this host only', $child->finish());
contains('this host only', $start("seed[]={$cluster->nodes[0]->address()}", ['session.save_handler' => 'rediscluster', 'slock.dsn' => 'in-memory'])->finish());
done();
--EXPECT--
ok
