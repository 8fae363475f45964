--TEST--
A release passes over killed waiters at once, on Redis and RedLock
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

foreach ([static fn(): array => [use_redis()], use_redlock(...)] as $start) {
    $nodes = $start();
    $lock = new_lock(ttl: 600);
    $last = new Peer(['ttl' => 600]);
    usually_within(0.08, 3, static function (int $round) use ($lock, $last, $nodes): float {
        $name = $lock->lock("round {$round}");
        until('no node is left for a waiter to take', static fn(): bool => copies($nodes, $name) === count($nodes));
        $doomed = array_map(static fn(): Peer => (new Peer(['ttl' => 600]))->queue('lock', $name, PATIENCE), range(1, 3));
        $last->queue('lock', $name, PATIENCE);
        array_map(static fn(Peer $waiter) => Backend::killWaiter($name, $waiter), $doomed);
        $released = now();
        $lock->release($name);
        same($name, $last->result());
        $took = $last->ended - $released;
        $last->release($name);

        return $took;
    });
}
done();
--EXPECT--
ok
