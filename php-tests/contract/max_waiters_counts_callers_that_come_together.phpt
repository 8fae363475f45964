--TEST--
Of callers that come together, exactly maxWaiters stay: processes, and tasks of one process
--CONFLICTS--
# There a waiter that gets no CPU for 20 ms looks stopped, and is passed over.
shm
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::needs('queues');
$holder = new_lock(maxWaiters: 3);
$holder->lock('job');
$peers = array_map(static fn() => new Peer(['maxWaiters' => 3, 'timeout' => 60]), range(1, 8));
array_map(static fn(Peer $peer) => $peer->begin('lock', 'job'), $peers);
while (count($peers) > 3) {
    $at = Peer::first($peers);
    throws(\SLock\QueueFullException::class, $peers[$at]->result(...));
    unset($peers[$at]);
}
$holder->release('job');
while ($peers !== []) {
    $at = Peer::first($peers);
    same('job', $peers[$at]->result());
    $peers[$at]->release('job');
    unset($peers[$at]);
}

foreach (Tasks::children(<<<'PHP'
    $task = function () use ($tasks) {
        $lock = $tasks->lock(maxWaiters: 3, timeout: 60);
        try {
            say($lock->synchronized('job', fn() => 'served'));
        } catch (SLock\QueueFullException) {
            say('refused');
        }
    };
    hear();
    $tasks->run(...array_fill(0, 8, $task));
    PHP) as $child) {
    $holder->lock('job');
    $child->send('go');
    array_map($child->expect(...), array_fill(0, 5, 'refused'));
    $holder->release('job');
    array_map($child->expect(...), array_fill(0, 3, 'served'));
}
done();
--EXPECT--
ok
