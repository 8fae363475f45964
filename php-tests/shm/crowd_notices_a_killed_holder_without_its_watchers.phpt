--TEST--
A killed holder's lock is taken within 50 ms, also if the first waiters are killed or stopped with it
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

Backend::freshTable();
foreach ([[SIGKILL, 0], [SIGKILL, 1], [SIGSTOP, 1], [SIGKILL, 10], [SIGSTOP, 10]] as [$signal, $count]) {
    $holder = new Peer();
    $crowd = new Crowd($holder->lock("name:{$signal}:{$count}"), 40);
    // Those at the back are then in their long sleep.
    usleep(50_000);
    $crowd->signal($signal, 0, $count);
    $watch = new Stopwatch();
    $holder->kill();
    $killed = now();
    [$pid, $served] = $crowd->next();
    $watch->lasted(-INF, 0.05, $served - $killed);
    $crowd->stop();
    check(array_search($pid, $crowd->pids, true) >= $count, 'a running waiter is served');
}
done();
--EXPECT--
ok
