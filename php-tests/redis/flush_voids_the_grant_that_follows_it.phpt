--TEST--
A grant that a flush made possible is given back, although it came before the holder could reclaim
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
usleep(200_000);
$proxy->inflict(Mishap::Withhold, '/\r\nSET\r\n/');
$rival->begin('tryLock', 'a');
until('the request is under way', static fn(): bool => $proxy->struck() === 1);
$holder->freeze();
$redis->command('FLUSHDB');
$proxy->mend();
until('the rival has noticed', static fn(): bool => $redis->command('EXISTS', STATE) === 1);
$holder->thaw();
same([false, true], [$rival->result(), $holder->release('a')]);
done();
--EXPECT--
ok
