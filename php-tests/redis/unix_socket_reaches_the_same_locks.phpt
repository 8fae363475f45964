--TEST--
A unix socket, with a password and a database, reaches the same locks as the port
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$redis = new RedisServer(password: 'secret');
Backend::choose('redis', redis_dsn("redis+unix://:secret@{$redis->socket}?db=2"));
works(new_lock());
hands_over(new_lock(), new Peer(['dsn' => $redis->dsn(database: 2)]));
hands_over(new_lock(dsn: $redis->dsn(database: 2)), new Peer());
refused(new_lock(dsn: "redis+unix://{$redis->socket}.missing"), "{$redis->socket}.missing");
done();
--EXPECT--
ok
