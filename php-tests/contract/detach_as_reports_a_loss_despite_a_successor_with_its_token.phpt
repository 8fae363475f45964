--TEST--
detachAs() tells of a lost hold, also if a later hold was detached under the same token
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::needs('leases');
[$lock, $successor] = [new_lock(), new Peer()];
$lock->lock('job');
same(true, $successor->forceRelease('job'));
$successor->lock('job');
$successor->detachAs('job', 'owner', 30);
throws(\SLock\LostException::class, static fn() => $lock->detachAs('job', 'owner', 600));
throws(\SLock\LostException::class, static fn() => $lock->release('job'));
between(20, 30, $lock->remainingDetached('job', 'owner'));
done();
--EXPECT--
ok
