--TEST--
Writers and readers keep their locks when the server's clock steps past their leases, or back
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
Skip::unlessProgram('cc');
Skip::unless(env('SLOCK_TEST_EMULATED') === null, 'cc builds for another CPU');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/recovery.php';

$clock = new WallClock();
$redis = $clock->govern(static fn(): RedisServer => new RedisServer());
use_settled($redis->dsn(grace: null));
[$holder, $writer, $reader] = [connected_peer(), connected_peer(), connected_peer()];
foreach ([10, 3600, -3600] as $seconds) {
    $holder->lock('job');
    $holder->lockShared('pool', limit: 1);
    $before = (int) $redis->command('TIME')[0];
    $clock->step($seconds);
    between($seconds, $seconds + 5, (int) $redis->command('TIME')[0] - $before, 'the step');
    kept_out(WATCH, $writer->begin('lock', 'job', PATIENCE), $reader->begin('lockShared', 'pool', PATIENCE, 1));
    same([true, true], [$holder->release('job'), $holder->release('pool')], "releases after a step of {$seconds} s");
    same([true, true], [$writer->release($writer->result()), $reader->release($reader->result())]);
}
done();
--EXPECT--
ok
