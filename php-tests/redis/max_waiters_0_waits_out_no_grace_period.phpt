--TEST--
A caller that joins no queue is not kept waiting by a grace period either
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/recovery.php';

$redis = new RedisServer();
Backend::choose('redis', $redis->dsn(grace: null));
$lock = new_lock(maxWaiters: 0);
$refusal = takes(0, 2, static function () use ($lock): ?\SLock\Exception {
    try {
        $lock->lock('job', PATIENCE);
    } catch (\SLock\Exception $refusal) {
        return $refusal;
    }

    return null;
});
same(\SLock\QueueFullException::class, get_debug_type($refusal));
connected_peer();
same('job', $lock->lock('job'));
done();
--EXPECT--
ok
