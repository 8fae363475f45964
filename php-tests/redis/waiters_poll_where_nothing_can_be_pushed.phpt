--TEST--
Locks work, in order, without RESP3, without pub/sub and for a user who has no channels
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

$refusals = ['rename-command HELLO ""', 'rename-command SUBSCRIBE ""', NO_CHANNELS];
foreach ($refusals as $refusal) {
    $redis = use_redis([$refusal]);
    $lock = new_lock();
    [$first, $second] = [new Peer(), new Peer()];
    hands_over($lock, $first);
    $lock->lock('a');
    $before = info($redis, 'total_reads_processed');
    takes(0.5, 1, static fn() => throws(TimeoutException::class, static fn() => $first->lock('a', 0.5)));
    between(2, 200, info($redis, 'total_reads_processed') - $before, 'requests, as the waiter does not spin,');
    $waiting = [$first->queue('lock', 'a'), $second->queue('lock', 'a')];
    $lock->release('a');
    same([0, 'a', true, 'a', true], [Peer::first($waiting), $first->result(), $first->release('a'), $second->result(), $second->release('a')], $refusal);
}
done();
--EXPECT--
ok
