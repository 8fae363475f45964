--TEST--
A value out of range is a ValueError that names its argument
--FILE--
<?php

namespace SLock\Testing;

use SLock;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock();
$lock->lock('mine');
foreach ([-1, -INF, NAN] as $bad) {
    throws(\ValueError::class, fn() => new_lock(timeout: $bad), '$timeout');
    throws(\ValueError::class, fn() => $lock->lock('a', $bad), '$timeout');
    throws(\ValueError::class, fn() => $lock->lockAll(['a'], $bad), '$timeout');
}
foreach ([0, -1, 0.0001, 1e9, INF, NAN] as $bad) {
    throws(\ValueError::class, fn() => new_lock(ttl: $bad), '$ttl');
    throws(\ValueError::class, fn() => $lock->extend('mine', $bad), '$ttl');
    throws(\ValueError::class, fn() => $lock->detach('mine', $bad), '$ttl');
}
foreach ([0, -1, PHP_INT_MIN] as $bad) {
    throws(\ValueError::class, fn() => $lock->tryLockShared('a', $bad), '$limit');
}
throws(\ValueError::class, fn() => $lock->lock(''), 'name');
throws(\ValueError::class, fn() => new_lock(prefix: str_repeat('p', 4097)), '$prefix');
throws(\ValueError::class, fn() => SLock::trace(str_repeat('t', 257)), 'trace id');

same('a', $lock->lock('a', PHP_FLOAT_MAX));
same(true, $lock->tryLockShared('b', PHP_INT_MAX));
same(true, $lock->tryLockShared('c', 1 << 32));
same(true, briefly(new_lock(prefix: str_repeat('p', 4096)))->tryLock(str_repeat('n', 4096)));
same(true, $lock->release('mine'));
done();
--EXPECT--
ok
