--TEST--
inspect() lists the waiters in order, with how long they have waited
--CONFLICTS--
# There a waiter that gets no CPU for 20 ms looks stopped, and is passed over.
shm
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unless(Backend::has('fairness'), Backend::name() . ' keeps no queue');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock();
$lock->lock('a');
[$first, $second] = [new Peer(), new Peer()];
$first->trace('first');
$first->queue('lock', 'a', 20);
usleep(100_000);
$second->queue('lockShared', 'a', 20);
$waiters = $lock->inspect('a')['waiters'];
same([$first->pid, $second->pid], array_column($waiters, 'pid'));
same(['first', null], array_column($waiters, 'trace'));
between(0.08, now() - $first->began + 0.02, $waiters[0]['age'], 'age');

$first->kill();
until('the dead waiter is gone', fn() => array_column($lock->inspect('a')['waiters'], 'pid') === [$second->pid], 5);
done();
--EXPECT--
ok
