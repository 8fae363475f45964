--TEST--
With Redis frozen, clean() takes one deadline for all names, and queued tasks hear that it is down, not busy
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

use SLock\BackendException;

require __DIR__ . '/../support/autoload.php';

$redis = new RedisServer();
Backend::choose('redis', $redis->dsn('timeout=0.2'));
$lock = new_lock(ttl: 60);
$lock->lockAll(range(1, 3000));
$redis->freeze();
$log = Scratch::file('errors.log');
ini_set('error_log', $log);
takes(0.0, 0.55, $lock->clean(...));
between(1, 11, substr_count(file_get_contents($log), 'could not be released'), 'log lines');
takes(0.3, 0.8, fn() => throws(BackendException::class, fn() => $lock->lockAll(range(1, 3000), 0.3)));

$lock = new_lock(sleep: Loop::sleep(...));
Loop::run(...array_map(fn(float $timeout) => fn() => throws(BackendException::class, fn() => $lock->lock('a', $timeout)), [1.0, 0.1]));
$redis->thaw();
done();
--EXPECT--
ok
