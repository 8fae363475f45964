--TEST--
Calling the constructor or destructor again strands no hold
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock();
$lock->lock('a');
$lock->__destruct();
free('a');
$lock->__destruct();

$lock->lock('b');
try {
    $lock->__construct(prefix: 'other:');
} catch (\Error) {
    held('b');
}
unset($lock);
free('b');
done();
--EXPECT--
ok
