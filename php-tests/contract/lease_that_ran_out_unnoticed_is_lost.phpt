--TEST--
A lease that ran out is lost even if nobody took the name
--FILE--
<?php

namespace SLock\Testing;

use SLock\LostException;

require __DIR__ . '/../support/autoload.php';

Backend::needs('leases');
$lock = new_lock(ttl: LEASE, renew: false);
$lock->lockAll(['release', 'extend', 'fence']);
usleep((int) ((LEASE + 0.1) * 1e6));
foreach (['release', 'extend', 'fence'] as $method) {
    throws(LostException::class, fn() => $lock->{$method}($method));
    free($method);
}
error_log_of($lock->clean(...));
done();
--EXPECT--
ok
