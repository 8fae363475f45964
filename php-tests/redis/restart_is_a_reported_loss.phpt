--TEST--
After a restart the holder is told, the waiter gets in, and the fence still rises
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$redis = use_redis();
$lock = new_lock(ttl: 600);
$lock->lockAll(['a', 'b']);
$fence = $lock->fence('a');
$waiter = (new Peer())->queue('lock', 'a', 20);
$redis->restart();
same('a', $waiter->result());
check($waiter->fence('a') > $fence, 'the fence rose');
lost($lock, 'a');
same(false, $lock->holds('b'));
lost($lock, 'b');
same(true, $waiter->release('a'));
works($lock);
done();
--EXPECT--
ok
