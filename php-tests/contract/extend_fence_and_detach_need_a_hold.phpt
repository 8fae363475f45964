--TEST--
extend(), fence() and detach() of a name not held throw LostException
--FILE--
<?php

namespace SLock\Testing;

use SLock\LostException;

require __DIR__ . '/../support/autoload.php';

Backend::needs('leases');
$lock = new_lock();
$peer = new Peer();
$peer->lock('theirs');
foreach (['theirs', 'nobody'] as $name) {
    throws(LostException::class, fn() => $lock->extend($name));
    throws(LostException::class, fn() => $lock->fence($name));
    throws(LostException::class, fn() => $lock->detach($name, 5));
}
same(true, $peer->holds('theirs'));
free('nobody');
done();
--EXPECT--
ok
