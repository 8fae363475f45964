--TEST--
An object cannot be cloned, serialized or unserialized, nor can a subclass's
--FILE--
<?php

namespace SLock\Testing;

use SLock;

require __DIR__ . '/../support/autoload.php';

final class Derived extends SLock {}

foreach ([new_lock(), new Derived()] as $lock) {
    $lock->lock('a');
    throws(\Error::class, fn() => clone $lock, 'uncloneable');
    throws(\Exception::class, fn() => serialize($lock), 'not allowed');
    throws(\Exception::class, fn() => unserialize(sprintf('O:%d:"%s":0:{}', strlen($lock::class), $lock::class)), 'not allowed');
    same(true, $lock->release('a'));
}
done();
--EXPECT--
ok
