--TEST--
A lease that ran out is lost even if nobody took the name
--FILE--
<?php

namespace SLock\Testing;

use SLock\LostException;

require __DIR__ . '/../support/autoload.php';

Backend::needs('leases');
// Connecting and loading scripts must not use up the short lease.
briefly(new_lock())->lockAll(['warm', 'up']);
$lock = new_lock(ttl: 0.2, renew: false);
$lock->lockAll(['release', 'extend', 'fence']);
usleep(300_000);
foreach (['release', 'extend', 'fence'] as $method) {
    throws(LostException::class, fn() => $lock->{$method}($method));
    free($method);
}
error_log_of($lock->clean(...));
done();
--EXPECT--
ok
