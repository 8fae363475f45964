--TEST--
A fiber waits for another process through $sleep, and times out on time
--FILE--
<?php

namespace SLock\Testing;

use SLock\TimeoutException;

require __DIR__ . '/../support/autoload.php';

$peer = new Peer();
$peer->lock('a');
// Under Valgrind, code that runs for the first time would use up the timeout.
throws(TimeoutException::class, fn() => briefly(new_lock())->lock('a', 0.05));
$lock = new_lock(sleep: function (float $seconds) {
    between(0, 0.25, $seconds, 'one sleep');
    Loop::sleep($seconds);
});
$events = [];
Loop::run(
    function () use ($lock, &$events) {
        takes(0.15, 0.5, fn() => throws(TimeoutException::class, fn() => $lock->lock('a', 0.15)));
        $events[] = 'timed out';
        $events[] = $lock->lock('a');
    },
    function () use ($peer, &$events) {
        $events[] = 'loop runs';
        while (count($events) < 2) {
            Loop::sleep(0.01);
        }
        $events[] = 'releasing';
        $peer->release('a');
    },
);
same(['loop runs', 'timed out', 'releasing', 'a'], $events);
done();
--EXPECT--
ok
