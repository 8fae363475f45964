--TEST--
lockAll() throws, holding nothing, if its first names expire before the last are taken
--FILE--
<?php

namespace SLock\Testing;

use SLock\BackendException;
use SLock\LostException;
use SLock\TimeoutException;

require __DIR__ . '/../support/autoload.php';

Backend::needs('leases');
if (Backend::has('expiry')) {
    // So many requests at once would hold up the tests that share the servers.
    Backend::choose(Backend::name(), Backend::start(Backend::name()));
}
$lock = new_lock(ttl: 0.001, renew: false);
$names = range(10_000, 40_000);
try {
    $lock->lockAll($names, 0.5);
    say('returned');
} catch (LostException|TimeoutException|BackendException) {
    same([], array_filter($names, $lock->release(...)));
}
done();
--EXPECT--
ok
