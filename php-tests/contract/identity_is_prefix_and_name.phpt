--TEST--
A lock's identity is its prefix followed by its name
--FILE--
<?php

namespace SLock\Testing;

use SLock\DeadlockException;

require __DIR__ . '/../support/autoload.php';

$base = Backend::prefix();
$lock = new_lock(prefix: "{$base}shop:");
$lock->lock('7');
held('shop:7');
free('7');
same(false, briefly(new_lock(prefix: "{$base}sh"))->tryLock('op:7'));
same(false, briefly(new_lock(prefix: ''))->tryLock("{$base}shop:7"));
same(true, briefly(new_lock(prefix: "{$base}blog:"))->tryLock('7'));
throws(DeadlockException::class, fn() => briefly(new_lock())->lock('shop:7'));
done();
--EXPECT--
ok
