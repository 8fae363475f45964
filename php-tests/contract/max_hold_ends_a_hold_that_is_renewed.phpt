--TEST--
maxHold ends a hold that outlasts its leases, however it is extended
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::needs('leases');
// This starts the process that held() asks, which would otherwise use up the hold's time.
free('job');
$ttl = Backend::renewedLease() * (is_slow() ? 4 : 1);
$maxHold = 1.1 * $ttl + LEASE;
foreach (['lock', 'lockAll'] as $method) {
    $holder = new Peer(['ttl' => $ttl, 'maxHold' => $maxHold]);
    $watch = new Stopwatch();
    $holder->{$method}($method === 'lock' ? 'job' : ['job', 'other']);
    usleep((int) (1.1e6 * $ttl));
    held('job');
    $holder->extend('job', 60);
    between(0.001, LEASE + 0.1, $holder->remaining('job'));

    $next = new_lock();
    $next->lock('job');
    $watch->lasted($maxHold - 0.05, $maxHold + 0.7);
    same(false, $holder->holds('job'));
    throws(\SLock\LostException::class, fn() => $holder->release('job'), 'reached its maxHold');
    same(true, $next->release('job'));
}
done();
--EXPECT--
ok
