--TEST--
PHP's time limit ends a wait that has no timeout
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock();
$lock->lock('busy');
$child = new Child(<<<'PHP'
    $lock = new_lock();
    $lock->lock('own');
    ob_start();
    phpinfo(INFO_GENERAL);
    say(str_contains(ob_get_clean(), 'Max Execution Timers => enabled') ? 'wall clock' : 'CPU time');
    set_time_limit(1);
    $lock->lock('busy', INF);
    PHP);
$clock = $child->read();
Backend::awaitWaiter('busy', $child->pid);
if ($clock === 'CPU time') {
    // A sleeper uses none, so send the signal that the timer would.
    $child->signal(SIGPROF);
}
takes(0, 2, fn() => $child->speaks(PATIENCE));
contains('Maximum execution time of 1 second exceeded', $child->finish());
$lock->release('busy');
freed('own', 'busy');
done();
--EXPECT--
ok
