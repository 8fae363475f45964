--TEST--
New readers queue behind a waiting writer
--CONFLICTS--
# There a waiter that gets no CPU for 20 ms looks stopped, and is passed over.
shm
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unless(Backend::has('fairness'), Backend::name() . ' promises no order');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock();
$lock->lockShared('a');
$writer = (new Peer())->queue('lock', 'a', 20);
$late = new Peer();
same(false, $late->tryLockShared('a'));
$late->queue('lockShared', 'a', 20);
$lock->release('a');
same('a', $writer->result());
same(false, $late->speaks(0.05));
$writer->release('a');
same('a', $late->result());
done();
--EXPECT--
ok
