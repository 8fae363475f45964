--TEST--
lockAll() does not return with a name whose lease ended while it waited for another
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::needs('leases');
$peer = new Peer(['ttl' => LEASE, 'renew' => false], ['error_log' => Scratch::file('errors.log')]);
$lock = new_lock();
$lock->lock('b');
$peer->begin('lockAll', ['a', 'b'], PATIENCE);
until('the peer has a', fn() => $lock->inspect('a') !== null);
until('its lease ends', fn() => $lock->inspect('a') === null, interval: 0.02);
$lock->lock('a');
$lock->release('b');
same(false, $peer->speaks(0.3), 'a return without a');
$lock->release('a');
$peer->result();
same([true, true], [$peer->holds('a'), $peer->holds('b')]);
done();
--EXPECT--
ok
