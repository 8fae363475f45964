--TEST--
An unused table that is cut short or overwritten gives a working lock or a clear error
--FILE--
<?php

namespace SLock\Testing;

use SLock\BackendException;

require __DIR__ . '/../support/autoload.php';

foreach (Damage::KINDS as $kind) {
    $path = Backend::freshTable();
    same('', (new Child('briefly(new_lock())->lock("a");', ini: ['slock.shm_size' => '1M']))->finish());
    Damage::inflict($kind, $path);
    [$first, $second] = [new Peer(), new Peer()];
    try {
        same(true, $first->tryLock('a'), $kind);
    } catch (BackendException $refusal) {
        contains($path, $refusal->getMessage());
        unlink($path);
        same(true, $first->tryLock('a'), "{$kind}, then deleted");
    }
    same(false, $second->tryLock('a'), $kind);
    same(true, $first->release('a'), $kind);
    same(true, $second->tryLock('a'), $kind);
    array_map(fn($peer) => same('', $peer->finish()), [$first, $second]);
}
done();
--EXPECT--
ok
