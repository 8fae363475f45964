--TEST--
Of the tasks that queue in one process, maxWaiters counts the first, because the others come after the caller
--CONFLICTS--
# There a waiter that gets no CPU for 20 ms looks stopped, and is passed over.
shm
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::needs('queues');
[$holder, $peer] = [new_lock(), new Peer(['maxWaiters' => 2, 'timeout' => 60])];
$code = <<<'PHP'
    $lock = $tasks->lock(timeout: 60);
    hear();
    $tasks->run(...array_fill(0, 3, fn() => $lock->synchronized('job', fn() => [say('served'), $tasks->sleep(0.1)])));
    PHP;
foreach (Tasks::children($code) as $scheduler => $child) {
    // On shared memory these tasks don't queue in the process, so all three are ahead.
    $allAreAhead = $scheduler === 'sleep' && Backend::name() === 'shm';
    $holder->lock('job');
    $child->send('go');
    until('the tasks wait', fn() => count($holder->inspect('job')['waiters']) === ($allAreAhead ? 3 : 1));
    if ($allAreAhead) {
        throws(\SLock\QueueFullException::class, fn() => $peer->lock('job'));
        $holder->release('job');
        same("served\nserved\nserved\n", $child->finish());
        continue;
    }
    $peer->queue('lock', 'job');
    $holder->release('job');
    same('job', $peer->result());
    // On shared memory the second task may slip in while the peer wakes up.
    until('a task still waits', fn() => $holder->inspect('job')['waiters'] !== []);
    $peer->release('job');
    same("served\nserved\nserved\n", $child->finish());
}
done();
--EXPECT--
ok
