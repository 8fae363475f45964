--TEST--
Waiters that are stopped or killed far back in a queue don't delay it, and the stopped ones are served later
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

Skip::unlessExtension('pcntl');
Skip::underValgrind('too many processes');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

Backend::freshTable();
$lock = new_lock();
$crowd = new Crowd($lock->lock('a'), 100);
$crowd->signal(SIGSTOP, 10, 40);
$crowd->signal(SIGKILL, 50, 40);
$lock->release('a');
$served = takes(0, 1, fn() => array_map(fn() => $crowd->next()[0], range(1, 20)));
sort($served);
$sorted = fn(array $pids) => (sort($pids) ? $pids : []);
same($sorted([...array_slice($crowd->pids, 0, 10), ...array_slice($crowd->pids, 90)]), $served);

$stopped = array_slice($crowd->pids, 10, 40);
array_map(fn($pid) => posix_kill($pid, SIGCONT), $stopped);
same($sorted($stopped), $sorted(array_map(fn() => $crowd->next()[0], $stopped)));
done();
--EXPECT--
ok
