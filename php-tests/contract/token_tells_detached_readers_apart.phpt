--TEST--
Each detached reader is reached by its own token
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::needs('leases', 'shared');
$lock = new_lock();
foreach (['a' => 30, 'b' => 60] as $token => $ttl) {
    $lock->lockShared('doc');
    $lock->detachAs('doc', $token, $ttl);
}
same(true, $lock->extendDetached('doc', 'a', 600));
between(50, 60, $lock->remainingDetached('doc', 'b'));
same(true, $lock->releaseDetached('doc', 'b'));
same(null, $lock->remainingDetached('doc', 'b'));
between(580, 600, $lock->remainingDetached('doc', 'a'));
held('doc');
same(true, $lock->releaseDetached('doc', 'a'));
free('doc');
done();
--EXPECT--
ok
