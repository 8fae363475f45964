--TEST--
One reader's lease ends without touching another's
--FILE--
<?php

namespace SLock\Testing;

use SLock\LostException;

require __DIR__ . '/../support/autoload.php';

Backend::needs('leases', 'shared');
$brief = new_lock(ttl: LEASE, renew: false);
$lasting = new Peer();
$lasting->lockShared('a');
$brief->lockShared('a');
until('the lease ends', fn() => !$brief->holds('a'), interval: 0.02);
throws(LostException::class, fn() => $brief->release('a'));
held('a');
same(true, $lasting->release('a'));
free('a');
done();
--EXPECT--
ok
