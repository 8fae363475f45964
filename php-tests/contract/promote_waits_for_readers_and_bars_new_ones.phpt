--TEST--
promote() waits for the other readers, ahead of writers, and keeps new readers out
--CONFLICTS--
# There a waiter that gets no CPU for 20 ms looks stopped, and is passed over.
shm
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unless(Backend::has('promotion'), Backend::name() . ' cannot promote');
--FILE--
<?php

namespace SLock\Testing;

use SLock\LostException;

require __DIR__ . '/../support/autoload.php';

[$promoter, $reader, $writer, $lock] = [new Peer(['ttl' => Backend::renewedLease()]), new Peer(), new Peer(), new_lock()];
$promoter->lockShared('doc');
$reader->lockShared('doc');
$writer->lock('other');
$writer->queue('lock', 'doc', PATIENCE);
$promoter->queue('promote', 'doc', PATIENCE);
same(false, $promoter->speaks(Backend::renewedLease() + 0.2), 'the wait ended');
$reader->release('doc');
same([true, true, 'doc'], [$promoter->result(), $promoter->release('doc'), $writer->result()]);
$writer->clean();

$promoter->lockShared('doc');
$reader->lockShared('doc');
$promoter->queue('promote', 'doc', PATIENCE);
same(false, $lock->tryLockShared('doc'));
$lock->forceRelease('doc');
throws(LostException::class, $promoter->result(...));
freed('doc');
done();
--EXPECT--
ok
