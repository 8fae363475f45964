<?php

// Forwards one loopback port to another. Each request is held for 1 ms, independently of the others; replies pass at once.

declare(strict_types=1);

namespace SLock\Bench;

const DELAY_NS = 1_000_000;

$context = stream_context_create(['socket' => ['tcp_nodelay' => true]]);
$listener = stream_socket_server("tcp://127.0.0.1:{$argv[1]}", context: $context) ?: exit(1);
/** @var array<int, array{from: resource, to: resource, delayed: bool}> $routes By the id of `from`. */
$routes = [];
/** @var list<array{due: int, to: resource, bytes: string}> $held No bytes stand for the end of the stream. */
$held = [];

while (true) {
    while ($held !== [] && $held[0]['due'] <= hrtime(true)) {
        ['to' => $to, 'bytes' => $bytes] = array_shift($held);
        $bytes === '' ? stream_socket_shutdown($to, STREAM_SHUT_WR) : @fwrite($to, $bytes);
    }
    [$readable, $none] = [[$listener, ...array_column($routes, 'from')], null];
    $microseconds = $held === [] ? 1_000_000 : (int) max(0, ($held[0]['due'] - (int) hrtime(true)) / 1000);
    stream_select($readable, $none, $none, 0, $microseconds);
    /** @var list<resource> $readable */
    foreach ($readable as $socket) {
        if (get_resource_id($socket) === get_resource_id($listener)) {
            $client = stream_socket_accept($listener) ?: exit(1);
            $server = stream_socket_client("tcp://127.0.0.1:{$argv[2]}", context: $context) ?: exit(1);
            $routes[get_resource_id($client)] = ['from' => $client, 'to' => $server, 'delayed' => true];
            $routes[get_resource_id($server)] = ['from' => $server, 'to' => $client, 'delayed' => false];
            continue;
        }
        $route = $routes[get_resource_id($socket)];
        $bytes = (string) @fread($socket, 8192);
        if ($bytes === '') {
            unset($routes[get_resource_id($socket)]);
        }
        if ($route['delayed'] || $bytes === '') {
            $held[] = ['due' => (int) hrtime(true) + DELAY_NS, 'to' => $route['to'], 'bytes' => $bytes];
        } else {
            @fwrite($route['to'], $bytes);
        }
    }
}
