--TEST--
metrics() gives the counters and histograms of stats(), labelled by back end and name
--FILE--
<?php

namespace SLock\Testing;

use SLock;
use SLock\TimeoutException;

require __DIR__ . '/../support/autoload.php';

Backend::freshTable();
$lock = new_lock();
array_map(fn($id) => $lock->release($lock->lock("order:{$id}")), range(1, 3));
$peer = new Peer();
$peer->lock('order:9');
throws(TimeoutException::class, fn() => $lock->lock('order:9', 0.02));

$metrics = SLock::metrics();
$counts = SLock::stats()['shm']['order:*'];
same([4, 1], [$counts['acquired'], $counts['timed_out']]);
$labels = 'backend="shm",name="order:*"';
foreach (['holders' => 1, 'waiters' => 0] as $gauge => $value) {
    same($value, $counts[$gauge]);
    contains("# TYPE slock_{$gauge} gauge\nslock_{$gauge}{{$labels}} {$value}\n", $metrics);
    unset($counts[$gauge]);
}
foreach (array_filter($counts, is_int(...)) as $counter => $value) {
    contains("# TYPE slock_{$counter}_total counter\n", $metrics);
    contains("\nslock_{$counter}_total{{$labels}} {$value}\n", $metrics);
}
foreach (['wait', 'hold'] as $kind) {
    contains("# TYPE slock_{$kind}_seconds histogram\n", $metrics);
    contains("\nslock_{$kind}_seconds_count{{$labels}} {$counts[$kind]['count']}\n", $metrics);
    foreach ($counts[$kind]['buckets'] as $bound => $value) {
        contains("\nslock_{$kind}_seconds_bucket{{$labels},le=\"{$bound}\"} {$value}\n", $metrics);
    }
}
done();
--EXPECT--
ok
