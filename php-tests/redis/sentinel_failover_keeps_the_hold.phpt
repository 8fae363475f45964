--TEST--
Holder and waiter follow a failover after the master dies
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$set = new RedisSentinel();
Backend::choose('sentinel', $set->dsn());
$lock = new_lock(ttl: 60);
$lock->lock('a');
$fence = $lock->fence('a');
$waiter = (new Peer())->queue('lock', 'a', 60);
$set->nodes[0]->stop();
until('the replica is master', static fn(): bool => $set->master() === $set->nodes[1]);
held('a');
same('', error_log_of(static fn() => same([true, true], [$lock->holds('a'), $lock->release('a')])));
same('a', $waiter->result());
check($waiter->fence('a') > $fence, 'the fence rose');
same(1, copies([$set->nodes[1]], 'a'));
done();
--EXPECT--
ok
