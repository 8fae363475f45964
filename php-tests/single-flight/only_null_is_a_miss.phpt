--TEST--
singleFlight() builds only for null, looks again under the lock, and returns a value whose lock was lost
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

[$lock, $never] = [new_lock(), fn() => check(false, 'it builds')];
foreach ([false, 0, '', []] as $value) {
    same($value, $lock->singleFlight('a', fn() => $value, $never));
}
same('late', $lock->singleFlight('a', fn() => $lock->holds('a') ? 'late' : null, $never));
same(null, $lock->singleFlight('a', fn() => null, fn() => null));
throws(\ValueError::class, fn() => $lock->singleFlight('', fn() => 'hit', $never));
throws(\TypeError::class, fn() => $lock->singleFlight('a', fn() => 'hit', 'no such function'), '$build');
throws(\SLock\DeadlockException::class, fn() => $lock->singleFlight('a', fn() => null, fn() => $lock->singleFlight('a', fn() => null, $never)));
contains('was lost', error_log_of(fn() => same(true, $lock->singleFlight('a', fn() => null, fn() => $lock->forceRelease('a')))));
free('a');
done();
--EXPECT--
ok
