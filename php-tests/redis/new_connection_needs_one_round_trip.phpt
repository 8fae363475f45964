--TEST--
A new process spends one round trip on its connection before it asks for its first lock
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
$proxy = new Proxy($redis);
Backend::choose('redis', $proxy->dsn());
free('a');
$peer = new Peer(['ttl' => 600, 'renew' => false]);
$proxy->pipelines();
$peer->lock('a');
$sent = array_values(array_diff(array_merge(...$proxy->pipelines()), ['SUBSCRIBE']));
same(['HELLO', 'INFO', 'INFO', 'INFO', 'EXISTS', 'EVAL', 'CLIENT', 'CLIENT', 'HMGET', 'EVAL'], array_slice($sent, 0, 10));
same(1, $redis->command('EXISTS', key_of('a')));
done();
--EXPECT--
ok
