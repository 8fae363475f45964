--TEST--
Locks work where SCRIPT, CLIENT or TIME is refused
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

foreach (['SCRIPT', 'CLIENT', 'TIME'] as $command) {
    foreach (["rename-command {$command} \"\"", "user default on nopass ~* +@all -{$command}"] as $refusal) {
        $redis = use_redis([$refusal]);
        $lock = new_lock();
        $waiter = new Peer();
        hands_over($lock, $waiter);
        $lock->lockShared('shared', limit: 1);
        same([false, false], [$waiter->tryLock('shared'), $waiter->tryLockShared('shared', 1)], $refusal);
        same(true, $lock->release('shared'), $refusal);
        $fence = static fn(): int => $lock->synchronized('a', static fn(): int => $lock->fence('a'));
        $earlier = $fence();
        $redis->command('FLUSHALL');
        // Without TIME, the server's clock is read in whole milliseconds.
        usleep(2000);
        check($fence() > $earlier, "the fence rises with {$refusal}");
    }
}

// Reading the clock another way must not cost anybody a key.
$redis = use_redis(['rename-command TIME ""']);
$redis->command('SET', 't', 'data');
$reader = new_lock(ttl: 0.3);
$reader->lockShared('renewed');
usleep(500_000);
same([true, 'data'], [$reader->release('renewed'), $redis->command('GET', 't')]);
done();
--EXPECT--
ok
