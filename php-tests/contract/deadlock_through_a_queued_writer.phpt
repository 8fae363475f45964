--TEST--
A cycle through a reader that queues behind a writer is detected
--CONFLICTS--
# There a waiter that gets no CPU for 20 ms looks stopped, and is passed over.
shm
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unless(Backend::has('cycles'), Backend::name() . ' does not promise to detect cycles');
--FILE--
<?php

namespace SLock\Testing;

use SLock\DeadlockException;

require __DIR__ . '/../support/autoload.php';

[$reader, $writer, $late] = [new Peer(), new Peer(), new Peer()];
$reader->lockShared('doc');
$late->lock('index');
$writer->queue('lock', 'doc', 20);
$late->queue('lockShared', 'doc', 20);
same('index', throws(DeadlockException::class, fn() => $reader->lock('index'))->mutex);
$reader->clean();
same('doc', $writer->result());
$writer->clean();
same('doc', $late->result());
done();
--EXPECT--
ok
