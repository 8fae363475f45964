--TEST--
Thousands of unique names leave no hashed file and few open descriptors
--FILE--
<?php

namespace SLock\Testing;

use SLock;

require __DIR__ . '/../support/autoload.php';

$dir = Scratch::dir();
$lock = new SLock("flock://{$dir}");
$lock->release($lock->lock('warm up'));
$before = count(scandir('/proc/self/fd'));
for ($id = 0; $id < 2000; $id++) {
    $lock->release($id % 2 === 0 ? $lock->lock("job #{$id}") : $lock->lockShared("job #{$id}"));
}
same(['.', '..'], scandir($dir));
for ($id = 0; $id < 2000; $id++) {
    $lock->release($lock->lock($id));
}
between(0, 100, count(scandir('/proc/self/fd')) - $before, 'new descriptors');
done();
--EXPECT--
ok
