--TEST--
A wait ends at the call's timeout, else the object's, else slock.timeout
--FILE--
<?php

namespace SLock\Testing;

use SLock\TimeoutException;

require __DIR__ . '/../support/autoload.php';

$peer = new Peer();
$peer->lock(7);
ini_set('slock.timeout', '0.3');
$waits = [
    [0.0, fn() => briefly(new_lock(timeout: 9))->lock(7, 0)],
    [0.0, fn() => briefly(new_lock(timeout: 0))->lock(7)],
    [0.05, fn() => briefly(new_lock(timeout: 9))->lock(7, 0.05)],
    [0.15, fn() => briefly(new_lock(timeout: 0.15))->lock(7)],
    [0.3, fn() => briefly(new_lock())->lock(7)],
];
foreach ($waits as [$seconds, $wait]) {
    $timeout = takes($seconds, $seconds + 0.25, fn() => throws(TimeoutException::class, $wait));
    same('lock timeout.', $timeout->getMessage());
    same(7, $timeout->mutex);
}
same(true, $peer->release(7));
free(7);
done();
--EXPECT--
ok
