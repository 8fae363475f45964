--TEST--
A stopped holder keeps its lock, except on Redis, where it learns of the loss
--FILE--
<?php

namespace SLock\Testing;

use SLock\LostException;
use SLock\TimeoutException;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock();
$holder = new Peer(['ttl' => 0.4]);
$holder->lock('a');
$holder->freeze();
if (Backend::has('expiry')) {
    $lock->lock('a');
    $holder->thaw();
    same(false, $holder->holds('a'));
    throws(LostException::class, fn() => $holder->release('a'));
    same(true, $lock->release('a'));
} else {
    throws(TimeoutException::class, fn() => $lock->lock('a', 0.6));
    $holder->thaw();
    same(true, $holder->release('a'));
}
done();
--EXPECT--
ok
