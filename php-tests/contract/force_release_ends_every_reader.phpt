--TEST--
forceRelease() ends all shared holds of a name
--FILE--
<?php

namespace SLock\Testing;

use SLock\LostException;

require __DIR__ . '/../support/autoload.php';

Backend::needs('leases', 'shared');
$readers = [new_lock(), new Peer(), new Peer()];
array_map(fn($reader) => $reader->lockShared('a'), $readers);
same(true, new_lock()->forceRelease('a'));
free('a');
array_map(fn($reader) => throws(LostException::class, fn() => $reader->release('a')), $readers);
done();
--EXPECT--
ok
