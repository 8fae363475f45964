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
    usually_within(0.05, 3, function (int $round) use ($signal, $count): float {
        $holder = new Peer();
        $crowd = new Crowd($holder->lock("name:{$signal}:{$count}:{$round}"), 40);
        usleep(50_000);
        $crowd->signal($signal, 0, $count);
        $holder->kill();
        $killed = now();
        [$pid, $served] = $crowd->next();
        $crowd->stop();
        check(array_search($pid, $crowd->pids, true) >= $count, 'a running waiter is served');

        return max(0.0, $served - $killed);
    });
}
done();
--EXPECT--
ok
