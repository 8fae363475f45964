--TEST--
Clients behind twemproxy and clients of its one server exclude each other, and do not keep restarting the grace period
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server', 'nutcracker');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$proxy = new Twemproxy(1);
use_proxy($proxy);
[$shard] = $proxy->shards;
[$lock, $direct] = [new_lock(), new Peer(['dsn' => $shard->dsn(grace: 1)])];
hands_over($lock, $direct);
$epoch = rtrim($shard->command('HGET', STATE, '__slock__:epoch'), '?');
hands_over(new_lock(dsn: $shard->dsn(grace: 1)), new Peer());
same($epoch, rtrim($shard->command('HGET', STATE, '__slock__:epoch'), '?'));
done();
--EXPECT--
ok
