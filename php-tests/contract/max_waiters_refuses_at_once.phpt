--TEST--
Past maxWaiters, a wait throws QueueFullException at once, and leaves the queue as it was
--CONFLICTS--
# There a waiter that gets no CPU for 20 ms looks stopped, and is passed over.
shm
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::needs('queues');
[$holder, $lock] = [new Peer(), new_lock(maxWaiters: 2, timeout: 30)];
same(7, $lock->lock(7));
$lock->release(7);
$holder->lock(7);
$first = (new Peer(['maxWaiters' => 2, 'timeout' => PATIENCE]))->queue('lock', 7);
$second = (new Peer(['maxWaiters' => 2, 'timeout' => PATIENCE]))->queue('lock', 7);
until('both wait', fn() => count($lock->inspect(7)['waiters']) === 2);

foreach ([fn() => $lock->lock(7), fn() => $lock->lockAll([1, 7]), fn() => $lock->synchronized(7, fn() => null)] as $call) {
    $full = takes(0, 1, fn() => throws(\SLock\QueueFullException::class, $call, 'lock timeout.'));
    same([7, $holder->pid], [$full->mutex, $full->holder['pid']]);
    check($full instanceof \SLock\TimeoutException, 'it is a timeout');
}
same(false, $lock->tryLock(7));
free(1);
until('only the two wait', fn() => array_column($lock->inspect(7)['waiters'], 'pid') === [$first->pid, $second->pid]);

$holder->release(7);
same(7, $first->result());
throws(\SLock\TimeoutException::class, fn() => $lock->lock(7, 0.1));
$first->release(7);
same(7, $second->result());
$never = new_lock(maxWaiters: 0);
takes(0, 1, fn() => throws(\SLock\QueueFullException::class, fn() => $never->lock(7)));
done();
--EXPECT--
ok
