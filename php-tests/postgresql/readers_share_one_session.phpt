--TEST--
A process's readers share one lock on the server, which ends with the last, and they let a waiting writer in
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('postgres');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$server = new PostgreSql();
Backend::choose('postgresql', $server->dsn());
$writer = new Peer();
$lock = new_lock(sleep: Loop::sleep(...), timeout: 20);

// A reader that is dropped at any step must not release another's hold.
$first = new_lock();
foreach (range(0, 4) as $steps) {
    $first->lockShared('a');
    $fiber = new \Fiber(function () use ($lock) {
        $lock->lockShared('a');
        try {
            \Fiber::suspend();
        } finally {
            $lock->release('a');
        }
    });
    $fiber->start();
    for ($step = 0; $step < $steps && !$fiber->isTerminated(); $step++) {
        usleep(3_000);
        $fiber->resume();
    }
    unset($fiber);
    same([true, false], [$first->holds('a'), $writer->tryLock('a')], "after {$steps} steps");
    same(true, $first->release('a'));
    freed('a');
}

// Each reader stays until another has joined it, or has clearly been kept out.
[$entries, $written] = [0, false];
$reader = function () use ($lock, $writer, &$entries, &$written) {
    while (!$written) {
        $lock->lockShared('a');
        $own = ++$entries;
        $own === 20 && $writer->begin('synchronized', 'a', 'time', 10);
        for ($end = now() + 0.2; $entries === $own && now() < $end;) {
            Loop::sleep(0.002);
        }
        same(true, $lock->release('a'));
        $written = $written || ($entries > 20 && $writer->speaks());
    }
};
Loop::run($reader, $reader, $reader);
check(is_int($writer->result()), 'the writer got in');
lacks('WARNING', $server->log());
done();
--EXPECT--
ok
