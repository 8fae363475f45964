--TEST--
lock() returns the name with its type, and holds it until release()
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock();
foreach ([123, '123', 0, '0', -5, PHP_INT_MAX, 'order:7'] as $name) {
    same($name, $lock->lock($name));
    same(true, $lock->holds($name));
    held($name);
    same(true, $lock->release($name));
    same(false, $lock->holds($name));
    free($name);
}
done();
--EXPECT--
ok
