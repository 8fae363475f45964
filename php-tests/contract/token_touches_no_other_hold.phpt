--TEST--
A token acts only on the detached hold that has it now
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::needs('leases');
$lock = new_lock();
$misses = static function (string $name, string $token) use ($lock): void {
    same(null, $lock->remainingDetached($name, $token));
    same(false, $lock->extendDetached($name, $token, 1));
    same(false, $lock->releaseDetached($name, $token));
};

// These look like tokens that detach() returns, and differ only where those have the fence.
[$first, $second] = [str_repeat('a', 47) . '1', str_repeat('a', 47) . '2'];
$lock->lockAll(['job', 'other']);
$lock->detachAs('job', $first, 30);
$lock->detachAs('other', 'theirs', 30);
foreach ([$second, strtoupper($first), 'theirs', '', str_repeat('x', 5000)] as $wrong) {
    $misses('job', $wrong);
}
$misses('free', $first);
between(20, 30, $lock->remainingDetached('job', $first));

same(true, $lock->adopt('job', $first));
$misses('job', $first);
$issued = $lock->detach('job', 30);
$misses('job', $first);
same(true, $lock->forceRelease('job'));
$misses('job', $issued);

$lock->lock('job');
$lock->detachAs('job', $first, 0.05);
until('the lease ends', static fn() => $lock->inspect('job') === null);
$misses('job', $first);
free('job');

$lock->lock('job');
foreach (['', str_repeat('x', 4097)] as $bad) {
    throws(\ValueError::class, static fn() => $lock->detachAs('job', $bad, 30), '1 to 4096 bytes');
}
same(true, $lock->release('job'));
$lost = throws(\SLock\LostException::class, static fn() => $lock->detachAs('job', 'sesame', 30));
lacks('sesame', print_r($lost->getTrace()[0], true));
done();
--EXPECT--
ok
