--TEST--
A destructor waits for no reply, yet the next call of its process finds the name free
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$next = new_lock();
for ($round = 0; $round < 20; $round++) {
    $lock = new_lock();
    $lock->lockAll($round % 2 === 0 ? ['a'] : ['a', 'b']);
    unset($lock);
    same(true, $next->tryLock('a'), "tryLock() in round {$round}");
    $next->release('a');
}
done();
--EXPECT--
ok
