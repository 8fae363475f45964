--TEST--
An ACL user limited to the prefix, without dangerous commands, can do everything
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

use SLock\DeadlockException;
use SLock\TimeoutException;

require __DIR__ . '/support/autoload.php';

$redis = new RedisServer(['user app on >secret ~' . Backend::prefix() . '* +@all -@dangerous'], 'admin');
Backend::choose('redis', redis_dsn("redis://app:secret@{$redis->address()}"));
$lock = new_lock(ttl: 0.6);
$waiter = new Peer();
foreach (['a', '{a}', 'a}b'] as $name) {
    works($lock, $name);
    hands_over($lock, $waiter, $name);
}
hands_over($lock, $waiter, 'a{b');
// Without INFO the server counts as one that evicts, so a hold must have its record and take it along.
same('a{b', $lock->lock('a{b'));
evict($redis, key_of('a{b'));
held('a{b');
throws(\SLock\BackendException::class, static fn() => $lock->fence('a{b'), 'ACL');
same(true, $lock->release('a{b'));
free('a{b');
$lock->lockShared('shared');
$lock->lock('b');
$waiter->lock('c');
$waiter->queue('lock', 'b', 0.9);
throws(TimeoutException::class, $waiter->result(...));
same(['b', 'c', 'shared'], array_column($lock->locks(), 'mutex'));
same([true, true, true], [$waiter->adopt('b', $lock->detach('b', 5)), $lock->forceRelease('c'), $lock->release('shared')]);

$lock->lock('e');
$other = new Peer();
$other->lock('f');
$other->queue('lock', 'e');
throws(DeadlockException::class, static fn() => $lock->lock('f'));

refused(new_lock(prefix: 'other:'), 'ACL');
done();
--EXPECT--
ok
