--TEST--
stats() records how long waits and holds took, in cumulative buckets
--FILE--
<?php

namespace SLock\Testing;

use SLock;

require __DIR__ . '/../support/autoload.php';

Backend::freshTable();
$lock = new_lock();
$peer = new Peer();
$start = now();
$lock->lock('a');
$peer->queue('lock', 'a');
usleep(200_000);
$lock->release('a');
$peer->result();
$peer->release('a');
$most = now() - $start + 0.01;

$counts = SLock::stats()['shm']['a'];
foreach (['wait', 'hold'] as $kind) {
    ['sum' => $sum, 'max' => $max, 'buckets' => $buckets, 'count' => $count] = $counts[$kind];
    between(0.19, $most, $max, "longest {$kind}");
    between($max, $most, $sum, "{$kind} sum");
    $previous = 0;
    foreach ($buckets as $bound => $cumulative) {
        $seconds = $bound === '+Inf' ? INF : (float) $bound;
        $seconds >= $most ? same($count, $cumulative) : between($previous, $seconds < 0.19 ? $count - 1 : $count, $cumulative, "bucket {$bound}");
        $previous = $cumulative;
    }
}
done();
--EXPECT--
ok
