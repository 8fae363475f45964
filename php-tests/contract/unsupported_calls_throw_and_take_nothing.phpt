--TEST--
Each call that the back end cannot do safely throws UnsupportedException, and no other does
--FILE--
<?php

namespace SLock\Testing;

use SLock\UnsupportedException;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock();
$lock->lock('mine');
$calls = [
    ['shared', fn() => $lock->lockShared('a')],
    ['shared', fn() => $lock->tryLockShared('b')],
    ['limit', fn() => $lock->lockShared('c', limit: 2)],
    ['limit', fn() => $lock->tryLockShared('d', 2)],
    ['leases', fn() => new_lock(renew: false)],
    ['leases', fn() => $lock->extend('mine')],
    ['fences', fn() => $lock->fence('mine')],
    ['listing', $lock->locks(...)],
    ['leases', fn() => $lock->adopt('e', 'token')],
    ['leases', fn() => $lock->detach('mine', 30)],
    ['leases', fn() => $lock->forceRelease('mine')],
];
foreach ($calls as [$feature, $call]) {
    Backend::has($feature) ? $call() : throws(UnsupportedException::class, $call, 'shm');
}
$expected = ['a' => 'shared', 'b' => 'shared', 'c' => 'limit', 'd' => 'limit'];
foreach ($expected as $name => $feature) {
    Backend::has($feature) ? held($name) : free($name);
}
same(!Backend::has('leases'), $lock->holds('mine'));
done();
--EXPECT--
ok
