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

$lock->release('a');
same($crowd->pids, array_map(fn() => $crowd->next()[0], $crowd->pids));
between(0, 16, header_cell($path, 16), 'waiter records to scan');
done();
--EXPECT--
ok
