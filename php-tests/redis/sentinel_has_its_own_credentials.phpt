--TEST--
Sentinels have their own password, and one that answers is enough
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

$set = new RedisSentinel(password: 'for-data', sentinelPassword: 'for-sentinels', downAfter: PATIENCE);
$dsn = $set->dsn('timeout=0.3');
works(new_lock(dsn: $dsn));
lacks('hunter2', refused(new_lock(dsn: str_replace('for-sentinels', 'hunter2', $dsn)), 'password')->getMessage());
lacks('hunter2', refused(new_lock(dsn: str_replace('for-data', 'hunter2', $dsn)), 'password')->getMessage());
refused(new_lock(dsn: str_replace('/' . RedisSentinel::MASTER, '/unknown', $dsn)), 'unknown');

$set->sentinels[2]->command('ACL', 'SETUSER', 'app', 'on', '>own', '+@all');
$set->sentinels[0]->stop();
$set->sentinels[1]->freeze();
$peer = new Peer(['dsn' => str_replace('sentinel_password=for-sentinels', 'sentinel_user=app&sentinel_password=own', $dsn)]);
same(true, $peer->tryLock('a'));
same(1, copies([$set->nodes[1]], 'a'), 'copies on the replica');

$set->sentinels[2]->freeze();
takes(0, 3, static fn() => throws(BackendException::class, static fn() => (new Peer(['dsn' => $dsn]))->tryLock('b')));
done();
--EXPECT--
ok
