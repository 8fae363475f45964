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

foreach ([use_redis(...), use_redlock(...)] as $start) {
    $start();
    $lock = new_lock(ttl: 600);
    $last = new Peer(['ttl' => 600]);
    usually_within(0.08, 3, static function () use ($lock, $last): float {
        $lock->lock('a');
        $doomed = array_map(static fn(): Peer => (new Peer(['ttl' => 600]))->queue('lock', 'a', PATIENCE), range(1, 3));
        $last->queue('lock', 'a', PATIENCE);
        array_map(static fn(Peer $waiter) => $waiter->kill(), $doomed);
        $released = now();
        $lock->release('a');
        same('a', $last->result());
        $took = $last->ended - $released;
        $last->release('a');

        return $took;
    });
}
done();
--EXPECT--
ok
