--TEST--
Readers hold a name together, and never with a writer
--FILE--
<?php

namespace SLock\Testing;

use SLock\TimeoutException;

require __DIR__ . '/../support/autoload.php';

Backend::needs('shared');
$lock = new_lock();
same(7, $lock->lockShared(7));
$reader = new Peer();
$writer = new Peer();
same(true, $reader->tryLockShared(7));
same([true, true], [$lock->holds(7), $reader->holds(7)]);
same(false, $writer->tryLock(7));

$writer->queue('lock', 7);
same(true, $lock->release(7));
same(false, $writer->speaks(0.1));
same(true, $reader->release(7));
same(7, $writer->result());

same(false, $lock->tryLockShared(7));
throws(TimeoutException::class, fn() => $lock->lockShared(7, 0.02));
done();
--EXPECT--
ok
