--TEST--
Tasks time out at the front and in the middle of this process's queue, and the last is still served
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$code = <<<'PHP'
    $lock = $tasks->lock();
    hear();
    $tasks->run(...array_map(fn($timeout) => function () use ($lock, $timeout) {
        $start = now();
        try {
            say($lock->lock('a', $timeout));
        } catch (SLock\TimeoutException) {
            say(now() - $start);
        }
    }, [0.5, 0.2, 20]));
    PHP;
$lock = new_lock();
$lock->lock('a');
foreach (Tasks::children($code) as $child) {
    $watch = new Stopwatch();
    $child->send();
    $waits = [(float) $child->read(), (float) $child->read()];
    $watch->lasted(0.2, 0.45, min($waits));
    $watch->lasted(0.5, 0.8, max($waits));
    $lock->release('a');
    same("a\n", $child->finish());
    $lock->lock('a');
}
done();
--EXPECT--
ok
