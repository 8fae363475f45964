--TEST--
Under each scheduler a wait lets other tasks run, ends on time, and leaves the loop free to end
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock();
$code = <<<'PHP'
    hear();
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
foreach (Tasks::children($code) as $child) {
    $watch = new Stopwatch();
    $child->send();
    [$waited, $ticked] = [(float) $child->read(), 0.01 * (int) $child->read()];
    $watch->lasted(0.4, 0.7, $waited);
    $watch->lasted(-0.01, $waited - 0.1, $waited - $ticked);
    $lock->release('a');
    same("a\nidle\n", $child->finish());
    $lock->lock('a');
}
done();
--EXPECT--
ok
