--TEST--
A replica that takes writes is refused, also by a client that knew it as a master
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/recovery.php';

$redis = use_settled_redis(['replica-read-only no']);
$master = new RedisServer();
$holder = connected_peer(['ttl' => 2]);
$holder->lock('job');
$redis->command('REPLICAOF', '127.0.0.1', $master->port);
$redis->awaitReplicaOf($master);
refused(new_lock(), 'replica');
// Its last renewal counts for a lease, and for a second more if the replica had not yet been asked for its role.
usleep(3_200_000);
lost($holder, 'job');
same(false, was_granted($holder->begin('tryLock', 'another')), 'a grant by the replica');
done();
--EXPECT--
ok
