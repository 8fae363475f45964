--TEST--
The gauges are exact for many holds and patterns, released in any order or detached
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::freshTable();
$kinds = array_map(fn($number) => "kind{$number}:*", range(1, 40));
ini_set('slock.patterns', implode(' ', $kinds));
$lock = new_lock();
$lock->release($lock->lock('job:0'));
$lock->lock('job:1');
usleep(300_000);
$second = now();
$lock->lockAll(['job:2', 'job:3', ...$kinds]);
same([3, 0], Gauges::of('job:*'));
same(array_fill(0, 40, [1, 0]), array_map(Gauges::of(...), $kinds));
between(0.28, 30, Gauges::oldestHold('job:*'));
$lock->release('job:1');
$age = Gauges::oldestHold('job:*');
between(0, now() - $second + 0.02, $age, 'age of the younger holds');
$token = $lock->detach('job:2', 30);
same([1, 0], Gauges::of('job:*'));
$lock->adopt('job:2', $token);
same([2, 0], Gauges::of('job:*'));
$lock->clean();
same(array_fill(0, 41, [0, 0]), array_map(Gauges::of(...), ['job:*', ...$kinds]));
done();
--EXPECT--
ok
