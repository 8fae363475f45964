--TEST--
At its default level the log has timeouts, deadlocks, losses and long holds, with the trace id
--FILE--
<?php

namespace SLock\Testing;

use SLock;
use SLock\DeadlockException;
use SLock\LostException;
use SLock\TimeoutException;

require __DIR__ . '/../support/autoload.php';

$log = new EventLog();
ini_set('slock.long_hold', (string) LEASE);
$lock = new_lock();
$peer = new Peer();
$peer->lock('busy');
SLock::trace('request-1');
$lock->release($lock->lock('brief'));
throws(TimeoutException::class, fn() => $lock->lock('busy', 0.01));
throws(DeadlockException::class, fn() => $lock->lock($lock->lock('twice')));
$lock->forceRelease('twice');
throws(LostException::class, fn() => $lock->release('twice'));
$lock->synchronized('slow', fn() => usleep((int) ((LEASE + 0.1) * 1e6)));

// The background thread may or may not have seen the slow hold in time.
$events = array_values(array_filter($log->events(), fn($event) => $event['event'] !== 'still_held'));
same(['timeout busy', 'deadlock twice', 'lost twice', 'long_hold slow'], array_map(fn($event) => "{$event['event']} {$event['mutex']}", $events));
foreach ($events as $event) {
    same(['shm', getmypid(), 'request-1'], [$event['backend'], $event['pid'], $event['trace']]);
    between(time() - 60, time() + 1, is_string($event['time']) ? strtotime($event['time']) : $event['time'], 'time');
}
done();
--EXPECT--
ok
