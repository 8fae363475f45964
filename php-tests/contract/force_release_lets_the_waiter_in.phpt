--TEST--
forceRelease() ends a hold, also a detached one, and the waiter gets in
--FILE--
<?php

namespace SLock\Testing;

use SLock\LostException;

require __DIR__ . '/../support/autoload.php';

Backend::needs('leases');
$lock = new_lock();
same(false, $lock->forceRelease('a'));
[$holder, $waiter] = [new Peer(['ttl' => 60]), new Peer(['ttl' => 60])];
$holder->lock('a');
$waiter->queue('lock', 'a');
same(true, $lock->forceRelease('a'));
same('a', takes(0, 0.5, $waiter->result(...)));
throws(LostException::class, fn() => $holder->release('a'));

$token = $waiter->detach('a', 60);
same(true, $lock->forceRelease('a'));
same(false, $lock->adopt('a', $token));
free('a');
done();
--EXPECT--
ok
