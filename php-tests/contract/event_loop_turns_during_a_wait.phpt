--TEST--
Under each scheduler a wait lets other tasks run, ends on time, and leaves the loop free to end
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock();
$code = <<<'PHP'
    $ticks = 0;
    $waiting = true;
    $tasks->run(
        function () use ($tasks, &$ticks, &$waiting) {
            $lock = $tasks->lock();
            $start = now();
            try {
                $lock->lock('a', 0.4);
            } catch (SLock\TimeoutException) {
                say(now() - $start);
                say($ticks);
            }
            $waiting = false;
            say($lock->lock('a', INF));
        },
        function () use ($tasks, &$ticks, &$waiting) {
            for (; $waiting; $ticks++) {
                $tasks->sleep(0.01);
            }
        },
    );
    say('idle');
    PHP;
$lock->lock('a');
foreach (Tasks::children($code) as $scheduler => $child) {
    lasted(0.4, 0.7, (float) $child->read());
    between(10, 70, (int) $child->read(), "ticks under {$scheduler}");
    $lock->release('a');
    same("a\nidle\n", $child->finish());
    $lock->lock('a');
}
done();
--EXPECT--
ok
