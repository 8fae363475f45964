--TEST--
stats() adds up every process, outlives them, and has the documented shape
--FILE--
<?php

namespace SLock\Testing;

use SLock;

require __DIR__ . '/../support/autoload.php';

Backend::freshTable();
same([], SLock::stats());
$code = '$lock = new_lock(); foreach (range(1, 500) as $id) { $lock->release($lock->lock("order:{$argv[1]}{$id}")); }';
$workers = array_map(fn($id) => new Child($code, [$id * 1000]), range(1, 4));
array_map(fn($worker) => same('', $worker->finish()), $workers);

$stats = SLock::stats();
same([['shm'], ['order:*']], [array_keys($stats), array_keys($stats['shm'])]);
$counts = $stats['shm']['order:*'];
$expected = ['acquired' => 2000, 'contended' => 0, 'timed_out' => 0, 'deadlocks' => 0, 'lost' => 0, 'recovered' => 0, 'abandoned' => 0, 'backend_errors' => 0, 'failed_renewals' => 0, 'reclaimed' => 0, 'queue_full' => 0, 'holders' => 0, 'waiters' => 0, 'oldest_hold' => 0.0];
same($expected, array_diff_key($counts, ['wait' => 0, 'hold' => 0]));
foreach ([$counts['wait'], $counts['hold']] as $times) {
    same(['count', 'sum', 'max', 'buckets'], array_keys($times));
    same(['+Inf', $times['count']], [array_key_last($times['buckets']), $times['buckets']['+Inf']]);
}
same(2000, $counts['hold']['count']);

Backend::freshTable();
same([], SLock::stats());
done();
--EXPECT--
ok
