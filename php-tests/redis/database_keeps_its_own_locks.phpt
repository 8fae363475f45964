--TEST--
Each database has its own locks, also after a reconnect
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$redis = new RedisServer();
$keyspace = static fn(): string => implode(',', preg_filter('/^(db\d+):.*/s', '$1', explode("\n", $redis->command('INFO', 'keyspace'))));
$third = new_lock(dsn: $redis->dsn(database: 3), ttl: 0.6);
$third->lock('a');
same('db3', $keyspace());
same(false, briefly(new_lock(dsn: $redis->dsn('db=3')))->tryLock('a'));
same(true, briefly(new_lock(dsn: $redis->dsn()))->tryLock('a'));
drop_clients($redis);
throughout(0.8, static fn() => same(true, $third->holds('a')));
same(true, $third->release('a'));
refused(new_lock(dsn: $redis->dsn(database: 99)), 'DB');
done();
--EXPECT--
ok
