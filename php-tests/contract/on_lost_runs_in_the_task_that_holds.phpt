--TEST--
onLost runs in the fiber or coroutine whose hold is lost, and in no other
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::needs('leases');
new_lock(maxHold: 1);
foreach (Tasks::children(<<<'PHP'
    $lock = $tasks->lock(maxHold: SLock\Testing\LEASE, onLost: fn(SLock\LostException $loss) => throw $loss);
    $stopped = false;
    $tasks->run(function () use ($lock, $tasks, &$stopped) {
        $lock->lock('job');
        try {
            for (;;) {
                $tasks->sleep(0.4);
                usleep(30_000);
            }
        } catch (SLock\LostException) {
            $stopped = true;
        }
        SLock\Testing\throws(SLock\LostException::class, fn() => $lock->release('job'));
    }, function () use ($tasks, &$stopped) {
        while (!$stopped) {
            $tasks->sleep(0.002);
        }
        say('undisturbed');
    });
    PHP) as $scheduler => $child) {
    same("undisturbed\n", $child->finish(), $scheduler);
}
done();
--EXPECT--
ok
