--TEST--
A stopped worker that holds nothing doesn't lengthen the wait after a flush
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/recovery.php';

$redis = use_settled_redis();
[$idle, $active] = [connected_peer(), connected_peer()];
// A round trip, so that all that the release sent has arrived.
$idle->inspect('job');
$idle->freeze();
foreach ([1, 2] as $_) {
    $redis->command('FLUSHALL');
    takes(0, 2, static fn() => $active->release($active->lock('job', PATIENCE)));
}
done();
--EXPECT--
ok
