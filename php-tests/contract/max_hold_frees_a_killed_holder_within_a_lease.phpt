--TEST--
With a long maxHold, a killed holder's lock is still free within a lease
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::needs('leases');
new_lock(maxHold: 3600);
[$holder, $next] = [new Peer(['ttl' => Backend::renewedLease(), 'maxHold' => 3600]), new_lock()];
$holder->lock('a');
$holder->kill();
Backend::checkRecovery(fn() => $next->lock('a'));
done();
--EXPECT--
ok
