--TEST--
Two hundred waiters wake hardly more often than ten would, are served in order, and leave no trace
--CONFLICTS--
all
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

$path = Backend::freshTable();
$lock = new_lock();
$lock->lock('a');
$crowd = new Crowd('a', 200);
usleep(300_000);
[$sleeps, $began] = [$crowd->sleeps(), now()];
usleep(500_000);
between(30, 800, ($crowd->sleeps() - $sleeps) / (now() - $began), 'wake-ups a second');
same($crowd->pids, array_column($lock->inspect('a')['waiters'], 'pid'));

$stalled = array_map(Stalls::of(...), $crowd->pids);
$lock->release('a');
$places = array_map(fn($served) => array_search($served[0], $crowd->pids, true), $crowd->served(200));
same([], array_diff(range(0, 199), $places));
// A waiter that can't get a CPU when its turn comes looks stopped, and is passed over until it runs.
$overtaken = array_filter($places, fn($place, $turn) => $place < max(array_slice($places, 0, $turn + 1)), ARRAY_FILTER_USE_BOTH);
$hadCpu = array_filter($overtaken, fn($place) => Stalls::of($crowd->pids[$place]) - $stalled[$place] < 0.002);
between(0, 10, count($hadCpu), 'waiters that had a CPU and were overtaken');
between(0, 16, header_cell($path, 16), 'waiter records to scan');
done();
--EXPECT--
ok
