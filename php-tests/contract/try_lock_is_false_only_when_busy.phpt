--TEST--
tryLock() is false at once for a held name, even the caller's own
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock();
$peer = new Peer();
$peer->lock('theirs');
same(true, $lock->tryLock('mine'));
held('mine');
same(false, takes(0, 0.25, fn() => $lock->tryLock('theirs')));
same(false, $lock->tryLock('mine'));
same(false, briefly(new_lock())->tryLock('mine'));
same(true, $lock->release('mine'));
$peer->release('theirs');
same(true, $lock->tryLock('theirs'));
done();
--EXPECT--
ok
