--TEST--
A process that met a restarting cluster node causes no second grace period when it next takes a lock
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

use SLock\BackendException;

require __DIR__ . '/support/autoload.php';

$cluster = new RedisCluster(2);
Backend::choose('cluster', $cluster->dsn(grace: 0.3));
[$lock, $other, $master] = [new_lock(), new Peer(), $cluster->masterOf($cluster->slotOf(key_of('a')))];
works($lock, 'a');
$master->restart();
throws(BackendException::class, static fn(): bool => $lock->tryLock('a'), 'CLUSTERDOWN');
$cluster->awaitWhole();
same(['a', true], [$other->lock('a', PATIENCE), $other->release('a')]);
same('a', $lock->lock('a', 0.45));
done();
--EXPECT--
ok
