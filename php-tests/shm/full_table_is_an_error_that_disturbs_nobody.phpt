--TEST--
A full table throws an error with the mend, keeps its holds, and works again once there is room
--FILE--
<?php

namespace SLock\Testing;

use SLock\BackendException;

require __DIR__ . '/../support/autoload.php';

Backend::freshTable();
$peer = new Peer(ini: ['slock.shm_size' => '1M']);
$peer->lock('theirs');
foreach ([8, 4096] as $length) {
    $lock = new_lock();
    $taken = [];
    throws(BackendException::class, function () use ($lock, $length, &$taken) {
        while (count($taken) < 1_000_000) {
            $name = str_pad((string) count($taken), $length, '.');
            same(true, $lock->tryLock($name));
            $taken[] = $name;
        }
    }, 'full', 'slock.shm_size');
    same(false, $lock->tryLock('theirs'));
    same(false, $peer->tryLock($taken[0]));
    same(true, $peer->holds('theirs'));
    same($taken, array_filter($taken, $lock->release(...)));
    free(str_repeat('x', $length));
}
done();
--EXPECT--
ok
