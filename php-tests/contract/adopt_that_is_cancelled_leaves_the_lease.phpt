--TEST--
An adoption that is cancelled at any step leaves the detached hold its lease
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::needs('leases');
$steps = 0;
$sleep = static function () use (&$steps): void {
    usleep(30_000);
    if (--$steps === 0) {
        throw new \DomainException();
    }
};
[$lock, $adopter] = [new_lock(), new_lock(ttl: 2, sleep: $sleep)];
$adopter->synchronized('warm', static fn() => null);
$lock->lock('job');
$lock->detachAs('job', 'owner', 3600);
for ($cancelAt = 1;; $cancelAt++) {
    $steps = $cancelAt;
    try {
        same(true, $adopter->adopt('job', 'owner'));
        break;
    } catch (\DomainException) {
        until('it is detached again', fn() => $lock->remainingDetached('job', 'owner') !== null);
        between(3500, 3601, $lock->remainingDetached('job', 'owner'));
    }
}
$steps = 0;
same(true, $adopter->release('job'));
done();
--EXPECT--
ok
