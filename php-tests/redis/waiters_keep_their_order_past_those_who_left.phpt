--TEST--
Killed and timed-out waiters are passed over at once, a stopped one within its lease, and the rest keep their order
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

use SLock\TimeoutException;

require __DIR__ . '/support/autoload.php';

use_redis();
$lock = new_lock();
$lock->lock('a');
$queue = static fn(float $timeout = 30, float $ttl = 600): Peer => (new Peer(['ttl' => $ttl]))->queue('lock', 'a', $timeout);
[$killed, $first, $stopped, $second, $impatient, $third] = [$queue(), $queue(), $queue(ttl: 0.5), $queue(), $queue(1), $queue()];
throws(TimeoutException::class, $impatient->result(...));
Backend::killWaiter('a', $killed);
$stopped->freeze();
$lock->release('a');
same(false, $lock->tryLock('a'), 'the releaser goes first');
$waiting = [$first, $second, $third];
foreach ($waiting as $turn => $waiter) {
    same($turn, takes(0, 1.5, static fn(): int => Peer::first($waiting)), 'the next served');
    same('a', $waiter->result());
    unset($waiting[$turn]);
    if ($waiting !== []) {
        $waiter->release('a');
    }
}

// The stopped waiter was woken in vain, and must not believe that old message.
$stopped->thaw();
same(false, $stopped->speaks(0.3), 'the stopped waiter got in beside the holder');
same([true, 'a', true], [$third->release('a'), $stopped->result(), $stopped->release('a')]);
done();
--EXPECT--
ok
