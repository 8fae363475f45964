--TEST--
null and booleans are refused as names, not turned into 0, 1 or ''
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock();
foreach (['lock', 'tryLock', 'lockShared', 'tryLockShared', 'holds', 'inspect', 'forceRelease'] as $method) {
    foreach ([null, false, true] as $name) {
        throws(\TypeError::class, fn() => $lock->{$method}($name), '$mutex');
    }
}
throws(\TypeError::class, fn() => $lock->lockAll([true]));
throws(\TypeError::class, fn() => $lock->synchronized(false, fn() => say('ran')));
$lock->lock(1);
throws(\TypeError::class, fn() => $lock->release(true));
held(1);
free(0);
done();
--EXPECT--
ok
