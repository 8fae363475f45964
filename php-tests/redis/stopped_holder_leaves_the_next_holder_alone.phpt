--TEST--
A holder stopped past its lease is told, and neither renews nor deletes the key of the next
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

use SLock\LostException;

require __DIR__ . '/support/autoload.php';

$redis = use_redis();
$stopped = new Peer(['ttl' => 0.4]);
$stopped->lock('a');
$fence = $stopped->fence('a');
$stopped->freeze();
$next = new_lock(ttl: 60, renew: false);
$next->lock('a');
check($next->fence('a') > $fence, 'the fence rose');
$value = value_of($redis, 'a');
$stopped->thaw();
throws(LostException::class, static fn() => $stopped->extend('a'));
lost($stopped, 'a');
same('', $stopped->finish());
same($value, value_of($redis, 'a'));
between(30_000, 60_000, $redis->command('PTTL', key_of('a')), 'the expiry');
same(true, $next->release('a'));
done();
--EXPECT--
ok
