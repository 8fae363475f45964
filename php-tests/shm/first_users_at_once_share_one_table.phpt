--TEST--
Processes that all find no table end up on the same one
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$peers = array_map(fn() => new Peer(ini: ['slock.shm_size' => '4M']), range(1, 6));
foreach (range(1, 8) as $round) {
    $dsn = 'shm://' . Scratch::table();
    array_map(fn($peer) => $peer->__call('new', ['dsn' => $dsn]), $peers);
    array_map(fn($peer) => $peer->begin('tryLock', 'a'), $peers);
    same(1, count(array_filter($peers, fn($peer) => $peer->result())), "holders in round {$round}");
}
done();
--EXPECT--
ok
