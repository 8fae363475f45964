--TEST--
After SIGKILL for slock or its process group, the lock is not free until all of the command is gone
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$lock = new \SLock();
foreach ([1, -1] as $target) {
    $run = slock('run', '--grace=0.2', 'job', '--', 'sh', '-c', FAMILY);
    $family = family($run);
    same($family, alive($family));
    posix_kill($target * $run->pid, SIGKILL);
    $lock->lock('job', 10);
    same([], alive($family));
    $lock->release('job');
}
done();
--EXPECT--
ok
