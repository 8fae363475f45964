--TEST--
A table cut short or overwritten while in use causes no crash, no hang and no untold second holder
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$quiet = ['slock.shm_size' => '1M', 'error_log' => '/dev/null'];
foreach (Damage::KINDS as $kind) {
    $path = Backend::freshTable();
    [$holder, $waiter] = [new Peer(ini: $quiet), new Peer(ini: $quiet)];
    $holder->lock('a');
    $waiter->queue('lock', 'a', LEASE);
    Damage::inflict($kind, $path);

    $newcomer = new Peer(ini: $quiet);
    $entered = [Damage::outcome($waiter->result(...)) === 'a', Damage::letsIn($newcomer, 'a')];
    $entered[] = Damage::outcome(fn() => $holder->release('a')) === true;
    between(0, 1, count(array_filter($entered)), "{$kind}: holders among " . json_encode($entered));

    foreach ([$holder, $waiter, $newcomer] as $peer) {
        foreach (['locks', 'stats', 'metrics', 'clean'] as $method) {
            Damage::outcome(fn() => $peer->{$method}());
        }
        same(['', 0], [$peer->finish(), $peer->wait()], $kind);
    }
}
done();
--EXPECT--
ok
