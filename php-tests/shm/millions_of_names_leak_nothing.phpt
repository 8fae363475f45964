--TEST--
Millions of names come and go in the smallest table, with flat memory
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::underValgrind('too slow');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

ini_set('slock.shm_size', '1M');
Backend::freshTable();
$lock = new_lock();
$lock->lock('kept');
$resident = fn() => (int) explode(' ', file_get_contents('/proc/self/statm'))[1] * 4096;
$churn = function (int $from, int $to) use ($lock) {
    for ($id = $from; $id < $to; $id++) {
        $lock->release($lock->lock($id % 100 === 0 ? str_pad("{$id}", 100 + ($id % 3900), '.') : $id));
    }
};
$churn(0, 200_000);
$before = $resident();
$churn(200_000, 3_000_000);
between(-INF, 1 << 20, $resident() - $before, 'growth');
same(['kept'], array_column($lock->locks(), 'mutex'));
held('kept');
done();
--EXPECT--
ok
