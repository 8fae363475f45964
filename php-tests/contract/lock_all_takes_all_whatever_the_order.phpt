--TEST--
lockAll() and synchronized() take a list whatever its order, keys, types or repeats
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock();
$lock->lockAll(['x' => 'b', 2, 'a', '2', 'b', 10]);
held('a', 'b', 2, 10);
same([true, true, true, true], array_map($lock->release(...), ['a', 'b', 2, 10]));
free('a', 'b', 2, 10);

$lock->lockAll([]);
same(42, $lock->synchronized([3, 'a', '3'], function () {
    held('a', 3);

    return 42;
}));
free('a', 3);
done();
--EXPECT--
ok
