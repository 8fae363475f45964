--TEST--
Laravel: without a DSN, a lock meets Laravel's own on each kind of Redis connection
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$tls = new Certificates();
$server = new RedisServer(password: 'p@ss/w rd', tls: $tls);
$server->command('ACL', 'SETUSER', 'app', 'on', '>secret', '~*', '&*', '+@all');
$cluster = new RedisCluster();
preg_match_all('/127\.0\.0\.1:(\d+)/', $cluster->dsn(), $nodes);

$tcp = ['host' => '127.0.0.1', 'port' => $server->port, 'password' => 'p@ss/w rd'];
$configurations = [
    'database and prefix' => ['default' => [...$tcp, 'database' => '2'], 'options' => ['prefix' => 'all:']],
    "the connection's options" => ['default' => [...$tcp, 'options' => ['prefix' => 'own:']], 'options' => ['prefix' => 'all:']],
    "the connection's prefix" => ['default' => [...$tcp, 'prefix' => 'own:'], 'options' => ['prefix' => 'all:']],
    'user' => ['default' => [...$tcp, 'password' => ['app', 'secret']]],
    'URL' => ['default' => ['url' => "redis://:p%40ss%2Fw%20rd@{$server->address()}/2", 'host' => '127.0.0.1', 'port' => 1]],
    'socket' => ['default' => [...$tcp, 'host' => $server->socket, 'port' => 0, 'database' => 2]],
    'TLS' => ['default' => [...$tcp, 'scheme' => 'tls', 'port' => $server->tlsPort, 'context' => ['stream' => ['cafile' => $tls->ca]]]],
    'TLS without a scheme' => ['default' => [...$tcp, 'port' => $server->tlsPort, 'context' => ['stream' => ['cafile' => $tls->ca]]]],
    'cluster' => ['clusters' => [
        'default' => array_map(fn(string $port) => ['host' => '127.0.0.1', 'port' => $port], $nodes[1]),
        'options' => ['prefix' => 'nodes:'],
    ]],
];
foreach ($configurations as $kind => $redis) {
    $cache = laravel(['values' => 'redis', 'dsn' => null, 'prefix' => null], $redis);
    [$ours, $theirs] = [$cache->lock($kind), $cache->store('redis')->lock($kind)];
    same([true, false, true, true, false], [$ours->get(), $theirs->get(), $ours->release(), $theirs->get(), $ours->get()], $kind);
}
done();
--EXPECT--
ok
