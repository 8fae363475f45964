--TEST--
The next holder's fence is above that of a holder that was forced out
--FILE--
<?php

namespace SLock\Testing;

use SLock\LostException;

require __DIR__ . '/../support/autoload.php';

Backend::needs('leases');
$stalled = new Peer();
$stalled->lock('a');
$old = $stalled->fence('a');
$lock = new_lock();
$lock->forceRelease('a');
$lock->lock('a');
check($lock->fence('a') > $old, 'the fence rose');
throws(LostException::class, fn() => $stalled->fence('a'));
done();
--EXPECT--
ok
