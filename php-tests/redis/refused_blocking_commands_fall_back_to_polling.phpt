--TEST--
Locks work where BLPOP is unknown, forbidden or ends the connection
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

$hangsUp = new Proxy(new RedisServer());
$hangsUp->inflict(Mishap::LoseRequest, '/BLPOP/i', PHP_INT_MAX);
$unknown = new RedisServer(['rename-command BLPOP ""']);
$forbidden = new RedisServer(['user default on nopass ~* +@all -@blocking']);
foreach (dsns([$unknown, $forbidden, $hangsUp]) as $dsn) {
    Backend::choose('redis', $dsn);
    $lock = new_lock();
    $waiter = new Peer();
    hands_over($lock, $waiter);
    $lock->lock('a');
    takes(0.5, 1, static fn() => throws(TimeoutException::class, static fn() => $waiter->lock('a', 0.5)));
}
check($hangsUp->mend() > 0, 'BLPOP was tried');
between(1, 1000, info($unknown, 'total_commands_processed'), 'commands, as the waiter does not spin,');
done();
--EXPECT--
ok
