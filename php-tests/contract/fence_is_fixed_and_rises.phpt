--TEST--
A fence is fixed for one hold, above all earlier ones, and no less than the clock
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::needs('fences');
$holders = [new_lock(), new Peer()];
$last = 0;
for ($turn = 0; $turn < 40; $turn++) {
    $holder = $holders[intdiv($turn, 2) % 2];
    $clock = (int) (microtime(true) * 1e6);
    $holder->lock('a');
    $fence = $holder->fence('a');
    check($fence > $last, "{$fence} is above {$last}");
    between($clock - 1, (microtime(true) + 1) * 1e6, $fence, 'fence');
    Backend::has('leases') && $holder->extend('a');
    same($fence, $holder->fence('a'));
    $holder->release('a');
    $last = $fence;
}
done();
--EXPECT--
ok
