--TEST--
A waiter has a killed holder's lock within 50 ms locally, and a lease on Redis
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$waiter = new Peer();
Backend::checkRecovery(function (string $name, float $ttl) use ($waiter) {
    $victim = new Peer(['ttl' => $ttl]);
    $victim->lock($name);
    $waiter->queue('lock', $name);
    $killed = now();
    $victim->kill();
    $waiter->result();

    return $waiter->ended - $killed;
});
done();
--EXPECT--
ok
