--TEST--
A reader of statistics and listings, stopped at any moment, blocks no locker
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::freshTable();
$holder = new Peer();
$holder->lockAll(range(1, 500));
$reader = new Child('$lock = new_lock(); say("reading"); while (true) { [SLock::metrics(), $lock->locks(), $lock->inspect(1)]; }');
$reader->expect('reading');
foreach (range(1, 40) as $round) {
    $reader->freeze();
    $holder->clean();
    $holder->lockAll([...range(1, 500), str_repeat('z', $round)], 0);
    $reader->thaw();
    usleep(1000);
}
same(true, $reader->running());
done();
--EXPECT--
ok
