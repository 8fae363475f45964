--TEST--
synchronized() throws LostException, but the callback's exception wins
--FILE--
<?php

namespace SLock\Testing;

use SLock\LostException;

require __DIR__ . '/../support/autoload.php';

Backend::needs('leases');
$lock = new_lock();
$peer = new Peer();
$lost = throws(LostException::class, fn() => $lock->synchronized(['a', 'b', 'c'], fn() => $peer->forceRelease('b')));
same('b', $lost->mutex);
free('a', 'b', 'c');

error_log_of(fn() => throws(\DomainException::class, fn() => $lock->synchronized('a', function () use ($peer) {
    $peer->forceRelease('a');

    throw new \DomainException();
})));
same(false, $lock->release('a'));
done();
--EXPECT--
ok
