--TEST--
One object holds hundreds of names, and releases them in any order
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock();
$names = range(1, 300);
array_map($lock->lock(...), $names);
held(1, 150, 300);
mt_srand(1);
shuffle($names);
foreach ($names as $name) {
    same(true, $lock->release($name));
}
free(1, 150, 300);
done();
--EXPECT--
ok
