--TEST--
A master that was a replica for a moment, and lost a hold that way, admits nobody beside its holder
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/recovery.php';

$redis = new RedisServer();
$replica = new RedisServer(["replicaof 127.0.0.1 {$redis->port}"]);
$replica->awaitReplicaOf($redis);
use_settled($redis->dsn(grace: null));
[$holder, $rival] = [connected_peer(['ttl' => 60]), connected_peer()];
$replica->awaitReplicaOf($redis);
$replica->command('REPLICAOF', 'NO', 'ONE');
$holder->lock('job');
// The holder is stopped so that it sees nothing of the server's time as a replica.
$holder->freeze();
$redis->command('REPLICAOF', '127.0.0.1', $replica->port);
until('the hold is gone', static fn(): bool => str_contains($redis->command('INFO', 'replication'), 'master_link_status:up') && value_of($redis, 'job') === null);
$redis->command('REPLICAOF', 'NO', 'ONE');
// For this long after its role was last confirmed, a connection is trusted.
usleep(1_100_000);
kept_out(0.2, $rival->begin('lock', 'job', PATIENCE));
$holder->thaw();
kept_out(WATCH_PAST_GRACE, $rival);
stood($holder, 'job');
same('job', $rival->result());
done();
--EXPECT--
ok
