--TEST--
With any two of five nodes down or frozen the lock works; with any three it is an error in time
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

use SLock\BackendException;

require __DIR__ . '/../redis/support/autoload.php';

$failures = [
    'frozen' => [static fn(RedisServer $node) => $node->freeze(), static fn(RedisServer $node) => $node->thaw()],
    'down' => [
        static function (RedisServer $node): void {
            $node->command('SAVE');
            $node->stop();
        },
        static function (RedisServer $node): void {
            $node->start();
            until('the data is loaded', static fn(): bool => info($node, 'loading') === 0);
        },
    ],
];
foreach ($failures as $state => [$fail, $heal]) {
    $nodes = use_redlock('?timeout=0.25');
    $lock = new_lock(ttl: 600);
    $rival = new Peer();
    works($lock);
    $failed = [];
    // In Gray code each subset differs from the last by one node.
    for ($step = 1; $step < 32; $step++) {
        $subset = $step ^ ($step >> 1);
        $next = array_filter($nodes, static fn(int $index): bool => (($subset >> $index) & 1) === 1, ARRAY_FILTER_USE_KEY);
        array_map($fail, array_diff_key($next, $failed));
        array_map($heal, array_diff_key($failed, $next));
        $failed = $next;
        $name = sprintf('%s %05b', $state, $subset);
        $live = array_diff_key($nodes, $failed);
        if (count($failed) <= 2) {
            same([true, false], [$lock->tryLock($name), $rival->tryLock($name)], $name);
            check($lock->fence($name) > 0, "{$name} has a fence");
            same(true, $lock->release($name), $name);
        } else {
            takes(0, 1.5, static fn() => throws(BackendException::class, static fn() => $lock->tryLock($name)));
        }
        until("{$name} is gone from the live nodes", static fn(): bool => copies($live, $name) === 0, 2);
    }
}
done();
--EXPECT--
ok
