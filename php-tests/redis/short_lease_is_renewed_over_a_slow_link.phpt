--TEST--
A lease is renewed although connecting takes longer than a third of it
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$tls = new Certificates();
$redis = new RedisServer(password: 'secret', tls: $tls);
Backend::choose('redis', $redis->dsn());
$port = free_port();
$relay = new Child(<<<'PHP'
    $listener = stream_socket_server("tcp://127.0.0.1:{$argv[1]}");
    say('listening');
    $ends = [stream_socket_accept($listener), SLock\Testing\connect((int) $argv[2])];
    array_map(fn($end) => stream_set_read_buffer($end, 0), $ends);
    for ($ready = $ends; stream_select($ready, $none, $none, null); $ready = $ends) {
        foreach ($ready as $from => $socket) {
            usleep($from === 0 ? 120_000 : 0);
            fwrite($ends[1 - $from], fread($socket, 1 << 16) ?: exit());
        }
    }
    PHP, [$port, $redis->tlsPort]);
$relay->expect('listening');
$lock = new_lock(dsn: redis_dsn("rediss://:secret@127.0.0.1:{$port}", "ca={$tls->ca}"), ttl: 0.9);
$lock->lock('a');
throughout(2, static fn() => held('a'));
same(true, $lock->release('a'));
done();
--EXPECT--
ok
