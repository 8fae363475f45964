--TEST--
promote() and demote() change the mode of a hold, and a writer that waits stays out
--CONFLICTS--
# There a waiter that gets no CPU for 20 ms looks stopped, and is passed over.
shm
--FILE--
<?php

namespace SLock\Testing;

use SLock\LostException;

require __DIR__ . '/../support/autoload.php';

Backend::needs('promotion');
$lock = new_lock();
same(false, $lock->demote('doc'));
throws(LostException::class, fn() => $lock->promote('doc'), 'not held');

[$reader, $writer] = [new Peer(), new Peer()];
$lock->lockShared('doc');
$reader->lockShared('doc');
same([false, false], [$lock->promote('doc', 0), $lock->promote('doc', 0.05)]);
same([true, 2], [$lock->holds('doc'), count($lock->inspect('doc')['holders'])]);
$reader->release('doc');

same([true, true], [$lock->promote('doc', 0), $lock->promote('doc', 0)]);
$fence = $lock->fence('doc');
$reader->queue('lockShared', 'doc', PATIENCE);
$writer->queue('lock', 'doc', PATIENCE);
same([true, true, 'doc'], [$lock->demote('doc'), $lock->demote('doc'), $reader->result()]);
$reader->release('doc');
for ($round = 0; $round < 20; $round++) {
    same([true, 'exclusive'], [$lock->promote('doc', 0), $lock->inspect('doc')['mode']]);
    check($lock->fence('doc') > $fence, 'the fence rose');
    $fence = $lock->fence('doc');
    same([true, 'shared'], [$lock->demote('doc'), $lock->inspect('doc')['mode']]);
}
same([false, true, 'doc'], [$writer->speaks(), $lock->release('doc'), $writer->result()]);
done();
--EXPECT--
ok
