--TEST--
Crowds of this version and of 0.3.0 in one queue are all served promptly, whichever version releases
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

skip_unless_old_release();
Skip::unlessExtension('pcntl');
Skip::underValgrind('too many processes');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

foreach ([[old_release(), []], [[], old_release()]] as [$first, $second]) {
    Backend::freshTable();
    $holder = new Peer(wrapper: $first);
    $holder->lock('a');
    $crowds = [new Crowd('a', 10, $first), new Crowd('a', 40, $second), new Crowd('a', 30, $first)];
    $watch = new Stopwatch();
    $holder->release('a');
    foreach ($crowds as $crowd) {
        $served = $crowd->served(count($crowd->pids));
        same([], array_diff($crowd->pids, array_column($served, 0)));
        $watch->lasted(0, 2, max(array_column($served, 1)) - $watch->started);
    }
}
done();
--EXPECT--
ok
