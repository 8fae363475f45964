--TEST--
An inner section can't detach the hold that an outer one relies on
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::needs('leases');
$lock = new_lock(reentrant: true);
$lock->lock('a');
$lock->lock('a');
throws(\SLock\UnsupportedException::class, fn() => $lock->detach('a', 5));
same(true, $lock->release('a'));
held('a');
same(true, $lock->adopt('a', $lock->detach('a', 5)));
done();
--EXPECT--
ok
