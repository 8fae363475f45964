--TEST--
While its slot moves, a hold is detached and adopted or the call says to try again, and the hold is kept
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
    [$moves, $token] = [0, null];
    $move = static function () use ($lock, &$moves, &$token): void {
        try {
            $token ??= $lock->detach('a', 600);
            same(true, $lock->adopt('a', $token));
            [$moves, $token] = [$moves + 1, null];
        } catch (\SLock\BackendException $refusal) {
            // The key and its record are on different masters just now.
            contains('Try again', $refusal->getMessage());
        }
    };
    $cluster->moveSlot($cluster->slotOf(key_of('a')), $move);
    $earlier = $moves;
    $move();
    same($earlier + 1, $moves, 'moves, once the slot has moved');
    held('a');
    same(true, $lock->release('a'));
}
done();
--EXPECT--
ok
