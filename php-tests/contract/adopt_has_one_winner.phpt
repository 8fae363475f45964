--TEST--
Of several processes that adopt at once, one succeeds
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::needs('leases');
$lock = new_lock();
$peers = array_map(fn() => new Peer(), range(1, 4));
foreach (range(1, 10) as $name) {
    $lock->lock($name);
    $token = $lock->detach($name, 30);
    array_map(fn($peer) => $peer->begin('adopt', $name, $token), $peers);
    same(1, count(array_filter($peers, fn($peer) => $peer->result())), 'winners');
}
done();
--EXPECT--
ok
