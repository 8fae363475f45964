--TEST--
A holder keeps its lock when a majority of the nodes restarts, is flushed or stalls
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../redis/support/autoload.php';

$nodes = use_redlock(grace: 1.5);
$each = static fn(int $count, callable $fault): \Closure => static fn() => array_map($fault, array_slice($nodes, 0, $count));
check(outlasts($each(3, static fn(RedisServer $node) => $node->restart()), 2.5), 'the hold outlasts three restarts');
check(outlasts($each(5, static fn(RedisServer $node) => $node->command('FLUSHALL')), 1.5), 'the hold outlasts five flushes');
same(false, outlasts(static function () use ($each): void {
    $each(3, static fn(RedisServer $node) => $node->freeze())();
    usleep(1_800_000);
    $each(3, static fn(RedisServer $node) => $node->thaw())();
}, 1.5, ttl: 1));
done();
--EXPECT--
ok
