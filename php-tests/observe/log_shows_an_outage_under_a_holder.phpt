--TEST--
An outage is logged while a holder hangs, and while a wait goes on
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$redis = new RedisServer();
$log = new EventLog();
touch(ini_get('slock.log'));
Backend::choose('redis', $redis->dsn());
$ini = ['slock.log' => ini_get('slock.log')];
$holder = new Child('$lock = new_lock(ttl: 3.0); $lock->lockAll(range(1, 50)); say("held"); hear();', ini: $ini);
$holder->expect('held');
$began = now();
$redis->stop();
$named = fn(string $event) => array_column(array_filter($log->events(), fn($line) => $line['event'] === $event), 'mutex');
until('a failed renewal is logged', fn() => $named('failed_renewal') !== []);
between(1, 2 + (now() - $began), count($named('failed_renewal')), 'lines for 50 holds');

$waiter = new Child('$lock = new_lock(); $lock->lock("endless", INF);', ini: $ini);
until('a wait that goes on is logged', fn() => in_array('endless', $named('backend_error'), true));
$waiter->kill();
$holder->kill();
done();
--EXPECT--
ok
