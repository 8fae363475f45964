--TEST--
stats() counts contention, timeouts, full queues, deadlocks, losses, recoveries and abandoned holds
--FILE--
<?php

namespace SLock\Testing;

use SLock;
use SLock\DeadlockException;
use SLock\LostException;
use SLock\QueueFullException;
use SLock\TimeoutException;

require __DIR__ . '/../support/autoload.php';

Backend::freshTable();
ini_set('slock.patterns', 'timed_out queue_full');
$lock = new_lock();
$peer = new Peer();
$lock->lock('contended');
$peer->queue('lock', 'contended');
$lock->release('contended');
$peer->result();

$peer->lock('timed_out');
throws(TimeoutException::class, fn() => $lock->lock('timed_out', 0.01));

$peer->lock('queue_full');
throws(QueueFullException::class, fn() => briefly(new_lock(maxWaiters: 0))->lock('queue_full'));

throws(DeadlockException::class, fn() => $lock->lock($lock->lock('deadlocks')));

$peer->forceRelease($lock->lock('lost'));
throws(LostException::class, fn() => $lock->release('lost'));

$peer->lock('recovered');
$peer->kill();
$lock->lock('recovered');

(new Child('$lock = new_lock(); $lock->lock("abandoned"); ini_set("memory_limit", "8M"); str_repeat("x", 1 << 30);'))->finish();
$lock->release($lock->lock('calm'));

$stats = SLock::stats()['shm'];
foreach (['contended', 'timed_out', 'queue_full', 'deadlocks', 'lost', 'recovered', 'abandoned'] as $event) {
    same([1, 0], [$stats[$event][$event], $stats['calm'][$event]], $event);
}
same([0, 0], [$stats['queue_full']['timed_out'], $stats['timed_out']['queue_full']]);
done();
--EXPECT--
ok
