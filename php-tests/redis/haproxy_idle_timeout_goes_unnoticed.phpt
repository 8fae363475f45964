--TEST--
Behind haproxy, an idle timeout shorter than the time between renewals costs no hold and no wait
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server', 'haproxy');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$redis = new RedisServer();
use_proxy(new HaProxy([$redis], idle: 0.08));
$lock = new_lock();
works($lock);
$before = info($redis, 'total_connections_received');
$lock->lock('a');
$waiter = (new Peer())->queue('lock', 'a', PATIENCE);
same(false, $waiter->speaks(1.5));
check(info($redis, 'total_connections_received') > $before + 6, 'connections were closed and opened again');
same([true, 'a', true], [$lock->release('a'), $waiter->result(), $waiter->release('a')]);
done();
--EXPECT--
ok
