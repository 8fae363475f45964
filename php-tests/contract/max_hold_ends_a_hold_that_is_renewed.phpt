--TEST--
maxHold ends a hold that outlasts its leases, however it is extended
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::needs('leases');
// This starts the process that held() asks, which would otherwise use up the hold's time.
free('job');
$scale = is_slow() ? 4 : 1;
foreach (['lock', 'lockAll'] as $method) {
    $holder = new Peer(['ttl' => 0.6 * $scale, 'maxHold' => 1.5 * $scale]);
    $holder->{$method}($method === 'lock' ? 'job' : ['job', 'other']);
    $began = $holder->began;
    usleep(900_000 * $scale);
    held('job');
    $holder->extend('job', 60);
    between(0.001, 0.7 * $scale, $holder->remaining('job'));

    $next = new_lock();
    $next->lock('job');
    lasted(1.45 * $scale, 2.2 * $scale, now() - $began);
    same(false, $holder->holds('job'));
    throws(\SLock\LostException::class, fn() => $holder->release('job'), 'reached its maxHold');
    same(true, $next->release('job'));
}
done();
--EXPECT--
ok
