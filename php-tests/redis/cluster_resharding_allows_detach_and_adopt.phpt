--TEST--
A hold can be detached and adopted while its slot moves
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$cluster = new RedisCluster(2);
Backend::choose('cluster', $cluster->dsn());
$lock = new_lock(ttl: 600);
foreach (['lock', 'lockShared'] as $method) {
    $lock->{$method}('a');
    $cluster->moveSlot($cluster->slotOf(key_of('a')), static fn() => same(true, $lock->adopt('a', $lock->detach('a', 600)), $method));
    held('a');
    same(true, $lock->release('a'));
}
done();
--EXPECT--
ok
