--TEST--
A holder keeps its lock when the master restarts before the Sentinels notice, and across a switchover
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$set = new RedisSentinel(downAfter: PATIENCE);
Backend::choose('sentinel', $set->dsn(grace: 2));
[$old, $new] = $set->nodes;
check(outlasts(static function () use ($old): void {
    $old->stop();
    array_map(unlink(...), glob("{$old->dir}/*.rdb"));
    $old->start();
}, 3), 'the hold outlasts the restart');
$set->awaitWhole();
check(outlasts(static function () use ($set, $new): void {
    $set->switchOver();
    until('the replica is master', static fn(): bool => $set->master() === $new);
}, 3), 'the hold outlasts the switchover');
done();
--EXPECT--
ok
