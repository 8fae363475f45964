--TEST--
READONLY inside a script's error, as Redis 6 words it, makes a new connection, which finds the master
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

[$demoted, $master] = [new RedisServer(), new RedisServer()];
$address = Scratch::dir() . '/redis.sock';
$redis6 = new Child(<<<'PHP'
    $listener = stream_socket_server("unix://{$argv[1]}");
    say('listening');
    $ends = [stream_socket_accept($listener), SLock\Testing\connect((int) $argv[2])];
    $quoted = '-ERR Error running script (call to f_0): @user_script:1: @user_script: 1: -READONLY ';
    for ($ready = $ends; stream_select($ready, $none, $none, null); $ready = $ends) {
        foreach ($ready as $from => $socket) {
            fwrite($ends[1 - $from], preg_replace('/^-READONLY /m', $quoted, fread($socket, 1 << 16) ?: exit()));
        }
    }
    PHP, [$address, $demoted->port]);
$redis6->expect('listening');
$lock = new_lock(dsn: redis_dsn("redis+unix://{$address}"), ttl: 600);
works($lock);

// The address now leads to another master, as a DNS name does after a failover.
$demoted->command('REPLICAOF', '127.0.0.1', $master->port);
unlink($address);
symlink($master->socket, $address);
same(true, $lock->tryLockShared('a'));
same(1, copies([$master], 'a'));
done();
--EXPECT--
ok
