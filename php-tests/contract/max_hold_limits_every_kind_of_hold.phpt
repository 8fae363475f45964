--TEST--
maxHold limits shared, promoted, adopted and unrenewed holds, but not a detached one
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::needs('leases');
free('warm');
[$lock, $fixed] = [new_lock(ttl: LEASE, maxHold: 3.0), new_lock(ttl: 60, renew: false, maxHold: 3.0)];
$lock->lockAll(['detached', 'adopted']);
$token = $lock->detach('detached', 30);
same(true, $lock->adopt('adopted', $lock->detach('adopted', 30)));
$fixed->lock('fixed');
$fixed->extend('fixed', 60);
[$names, $taken] = [['adopted', 'fixed'], now()];
if (Backend::has('promotion')) {
    $lock->lockShared('shared');
    $lock->lockShared('promoted');
    $lock->lock('demoted');
    $taken = now();
    usleep((int) (1.1e6 * LEASE));
    same([true, true], [$lock->promote('promoted'), $lock->demote('demoted')]);
    $names = [...$names, 'shared', 'promoted', 'demoted'];
}
held(...$names);
until('they are too old', static fn() => now() > ($taken + 3.3), interval: 0.05);
free(...$names);
between(20, 30, $lock->remainingDetached('detached', $token));
same(count($names), substr_count(error_log_of(\SLock::releaseAll(...)), 'was lost'));
done();
--EXPECT--
ok
