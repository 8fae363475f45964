--TEST--
A hold, its fence and its waiter move with their slot, and nobody else gets in meanwhile
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

use SLock\BackendException;

require __DIR__ . '/support/autoload.php';

$cluster = new RedisCluster();
Backend::choose('cluster', $cluster->dsn());
$lock = new_lock(ttl: 1.5);
$lock->lock('a');
$fence = $lock->fence('a');
$waiter = (new Peer())->queue('lock', 'a', 30);
$rival = new Peer();
$slot = $cluster->slotOf(key_of('a'));
$before = $cluster->masterOf($slot);
$cluster->moveSlot($slot, static function () use ($rival): void {
    try {
        same(false, $rival->tryLock('a'));
    } catch (BackendException $thrown) {
        contains('redis+cluster://', $thrown->getMessage());
    }
});
check($cluster->masterOf($slot) !== $before, 'the slot moved');
throughout(1.7, static fn() => held('a'));
same(true, $lock->release('a'));
same('a', $waiter->result());
check($waiter->fence('a') > $fence, 'the fence rose');
done();
--EXPECT--
ok
