--TEST--
With a long maxHold, a killed holder's lock is still free within a lease
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::needs('leases');
new_lock(maxHold: 3600);
Backend::checkRecovery(static function (string $name, float $ttl): float {
    [$holder, $next] = [new Peer(['ttl' => $ttl, 'maxHold' => 3600]), new_lock()];
    $holder->lock($name);
    $holder->kill();
    $killed = now();
    $next->lock($name);

    return now() - $killed;
});
done();
--EXPECT--
ok
