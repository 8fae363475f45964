--TEST--
An exception from $sleep, at whichever step it comes, leaves nothing held
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$peer = new Peer();
$names = ['a', 'b', 'c'];
for ($fatalStep = 1, $steps = 1; $steps >= $fatalStep - 1; $fatalStep++) {
    $steps = 0;
    $peer->lock('b');
    $lock = new_lock(sleep: function (float $seconds) use (&$steps, $fatalStep, $peer): void {
        usleep((int) ($seconds * 1e6));
        $steps++;
        // The grant may arrive between this step and the exception.
        if ($steps === min(6, $fatalStep)) {
            $peer->release('b');
            usleep(5000);
        }
        if ($steps === $fatalStep) {
            throw new \DomainException();
        }
    });
    try {
        $lock->synchronized($names, fn() => $lock->holds('a') && $lock->inspect('b'));
    } catch (\DomainException) {
        same($fatalStep, $steps, 'steps');
    }
    same([], array_filter($names, $lock->release(...)), "holds after step {$fatalStep}");
    $peer->clean();
    $peer->lockAll($names, 2);
    $peer->clean();
}
check($fatalStep > 6, 'several steps were tried');
done();
--EXPECT--
ok
