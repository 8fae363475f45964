--TEST--
An adopt() that timed out and then ran all the same leaves the token good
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

$redis = use_redis(options: '?timeout=0.2');
$lock = new_lock(ttl: 600);
$lock->lock('a');
$token = $lock->detach('a', 600);
$redis->freeze();
throws(BackendException::class, static fn(): bool => $lock->adopt('a', $token));
$redis->thaw();
held('a');
same([true, true], [$lock->adopt('a', $token), $lock->release('a')]);
free('a');
done();
--EXPECT--
ok
