--TEST--
Behind haproxy, a standby that has been running for longer than a grace period still lets holders come first
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server', 'haproxy');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

[$first, $standby] = [new RedisServer(), new RedisServer()];
$proxy = new HaProxy([$first, $standby]);
use_proxy($proxy);
[$holder, $newcomer] = [quiet_peer(), quiet_peer()];
$holder->lock('job', PATIENCE);
until('the standby is older than the grace period', static fn(): bool => info($standby, 'uptime_in_seconds') >= 3);
$holder->freeze();
$first->stop();
$proxy->turnTo($standby);
same(false, $newcomer->begin('tryLock', 'job')->speaks(0.2), 'the newcomer had its answer');
$holder->thaw();
same([false, true], [$newcomer->result(), $holder->release('job')]);
done();
--EXPECT--
ok
