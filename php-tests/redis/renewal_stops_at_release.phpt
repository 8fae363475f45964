--TEST--
A released hold is never renewed, even if the release did not reach Redis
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
$lock = new_lock(dsn: $proxy->dsn(), ttl: 0.6);
$lock->lock('kept');
$lock->lock('a');
$value = value_of($redis, 'a');
$lock->release('a');
$redis->command('SET', key_of('a'), $value, 'PX', 600);
until('the restored key expires', static fn(): bool => value_of($redis, 'a') === null, 2);
same(true, $lock->release('kept'));

$lock->lock('unreleased');
$proxy->inflict(Mishap::LoseRequest, '//', PHP_INT_MAX);
contains('unreleased', error_log_of(static fn() => same(true, $lock->release('unreleased'))));
check($proxy->mend() > 0 && value_of($redis, 'unreleased') !== null, 'the release was lost');
until('the key expires', static fn(): bool => value_of($redis, 'unreleased') === null, 2);
$proxy->requests();
throughout(0.6, static fn() => same([], $proxy->requests(), 'requests with nothing held'));
done();
--EXPECT--
ok
