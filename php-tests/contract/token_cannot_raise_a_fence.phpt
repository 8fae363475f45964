--TEST--
Neither an altered token nor a chosen one that looks issued gives a fence above a later holder's
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::needs('leases');
$lock = new_lock();
$chosen = function (string $fence) use ($lock): string {
    $token = str_repeat('a', 32) . $fence;
    $lock->detachAs('a', $token, 30);

    return $token;
};
$altered = fn(string $fence): string => substr($lock->detach('a', 30), 0, 32) . $fence;
$passedOn = function (string $fence) use ($lock, $altered): string {
    same(true, $lock->adopt('a', $altered($fence)));

    return $lock->detach('a', 30);
};
$lock->lock('a');
foreach ([$chosen, $altered, $passedOn] as $detach) {
    foreach ([sprintf('%016x', (time() + 3600) * 1_000_000), '7fffffffffffffff', 'ffffffffffffffff'] as $tooHigh) {
        $earlier = $lock->fence('a');
        same(true, $lock->adopt('a', $detach($tooHigh)));
        $adopted = $lock->fence('a');
        same([$adopted, true], [$lock->fence('a'), $lock->release('a')]);
        $lock->lock('a');
        check($earlier <= $adopted && $adopted < $lock->fence('a'), 'the fences are in order');
    }
}
done();
--EXPECT--
ok
