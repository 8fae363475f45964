--TEST--
A request that reaches the server after a flush is not granted, although it comes before the holder can reclaim
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$redis = use_redis(grace: 2);
$proxy = new Proxy($redis);
$holder = new Peer();
$rival = new Peer(['dsn' => $proxy->dsn(grace: 2)]);
$holder->lock('a', PATIENCE);
same(false, $rival->tryLock('a'));
$proxy->inflict(Mishap::Withhold, '/\r\n-bp(e\d+)?\r\n/');
$rival->begin('tryLock', 'a');
until('the request is under way', static fn(): bool => $proxy->struck() === 1);
$holder->freeze();
$redis->command('FLUSHDB');
$proxy->mend();
until('the rival has noticed', static fn(): bool => $redis->command('EXISTS', STATE) === 1);
same(null, value_of($redis, 'a'));
$holder->thaw();
same([false, true], [$rival->result(), $holder->release('a')]);
done();
--EXPECT--
ok
