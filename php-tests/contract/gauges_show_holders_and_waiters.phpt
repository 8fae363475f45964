--TEST--
The gauges show a hold and its waiters while they last, and forget a killed process
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::freshTable();
[$holder, $first, $second] = [new Peer(), new Peer(), new Peer()];
$before = now();
$holder->lock('job:1');
same([1, 0], Gauges::of('job:*'));
$first->begin('lock', 'job:1', 30);
$second->begin('lock', 'job:1', 30);
Gauges::await('job:*', 1, 2);
usleep(100_000);
$age = Gauges::oldestHold('job:*');
between(0.08, now() - $before + 0.02, $age, 'age');
$second->kill();
Gauges::await('job:*', 1, 1);
$holder->release('job:1');
$first->result();
same([1, 0], Gauges::of('job:*'));
$first->kill();
Gauges::await('job:*', 0, 0);
same(0.0, Gauges::oldestHold('job:*'));
done();
--EXPECT--
ok
