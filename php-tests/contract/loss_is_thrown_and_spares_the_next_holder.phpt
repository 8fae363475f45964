--TEST--
A forced hold throws LostException, and its owner cannot touch the next one
--FILE--
<?php

namespace SLock\Testing;

use SLock\LostException;

require __DIR__ . '/../support/autoload.php';

Backend::needs('leases');
$lock = new_lock();
$next = new Peer();
$lock->lock(7);
same(true, $next->forceRelease(7));
$next->lock(7, 0);
same(false, $lock->holds(7));
throws(LostException::class, fn() => $lock->extend(7, 0.001));
throws(LostException::class, fn() => $lock->fence(7));
same(7, throws(LostException::class, fn() => $lock->release(7))->mutex);
same(false, $lock->release(7));
same(true, $next->release(7));
done();
--EXPECT--
ok
