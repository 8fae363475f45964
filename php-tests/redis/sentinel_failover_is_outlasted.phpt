--TEST--
A holder keeps waiters out across a failover that forgets its lock and takes longer than its lease
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$set = new RedisSentinel(downAfter: 2);
Backend::choose('sentinel', $set->dsn(grace: null));
[$old, $new] = $set->nodes;
same(false, outlasts(static function () use ($set, $old, $new): void {
    $old->stop();
    until('the replica is master', static fn(): bool => $set->master() === $new);
}, 3.5, ttl: 1));
done();
--EXPECT--
ok
