--TEST--
Repeated calls, and their exceptions, leave PHP's memory flat
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::underValgrind('PHP counts no memory there');
--FILE--
<?php

namespace SLock\Testing;

use SLock;
use SLock\DeadlockException;

require __DIR__ . '/../support/autoload.php';

$round = function (int $id) {
    $lock = new_lock(sleep: fn() => null);
    $lock->lock("name {$id}");
    $lock->lockAll(["other {$id}", $id]);
    $lock->synchronized("third {$id}", fn() => str_repeat('x', $id % 100));
    $lock->adopt($id, $lock->detach($id, 5));
    SLock::trace("trace {$id}");
    [$lock->inspect($id), $lock->locks(), SLock::stats(), SLock::metrics()];
    (string) throws(DeadlockException::class, fn() => $lock->lock("name {$id}"));
    throws(\ValueError::class, fn() => $lock->lockAll(["fourth {$id}", '']));
};
Backend::freshTable();
array_map($round, range(1, 100));
gc_collect_cycles();
$before = memory_get_usage();
for ($id = 0; $id < 1000; $id++) {
    $round($id);
}
gc_collect_cycles();
between(-INF, 4096, memory_get_usage() - $before, 'growth');
done();
--EXPECT--
ok
