--TEST--
Locking a lost name again logs the loss, or throws it if reentrant
--FILE--
<?php

namespace SLock\Testing;

use SLock\LostException;

require __DIR__ . '/../support/autoload.php';

Backend::needs('leases');
$plain = new_lock(ttl: LEASE, renew: false);
$reentrant = new_lock(ttl: LEASE, renew: false, reentrant: true);
$plain->lock('plain');
$reentrant->lock('reentrant');
usleep((int) ((LEASE + 0.1) * 1e6));
contains('plain', error_log_of(fn() => $plain->lock('plain')));
same(true, $plain->release('plain'));
throws(LostException::class, fn() => $reentrant->lock('reentrant'));
error_log_of($reentrant->clean(...));
done();
--EXPECT--
ok
