--TEST--
With renew: false a hold ends after its lease, and the holder is told
--FILE--
<?php

namespace SLock\Testing;

use SLock\LostException;

require __DIR__ . '/../support/autoload.php';

Backend::needs('leases');
$lock = new_lock(ttl: 0.4, renew: false);
$next = new Peer();
$watch = new Stopwatch();
$lock->lock('a');
$next->lock('a');
$watch->lasted(0.39, 0.8);
same(false, $lock->holds('a'));
same(null, $lock->remaining('a'));
same('a', throws(LostException::class, fn() => $lock->release('a'))->mutex);
same(false, $lock->release('a'));
same(true, $next->release('a'));
done();
--EXPECT--
ok
