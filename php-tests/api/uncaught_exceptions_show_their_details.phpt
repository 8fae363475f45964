--TEST--
An uncaught timeout or deadlock prints the name beside the old message
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock();
$lock->lock('order:42');
$output = (new Child('briefly(new_lock())->lock("order:42", 0);', ini: ['zend.exception_ignore_args' => 1]))->finish();
array_map(fn($part) => contains($part, $output), ['Uncaught SLock\TimeoutException', 'lock timeout.', 'order:42', (string) getmypid()]);
$output = (new Child('$lock = new_lock(); $lock->lock($lock->lock("invoice:7"));', ini: ['zend.exception_ignore_args' => 1]))->finish();
array_map(fn($part) => contains($part, $output), ['Uncaught SLock\DeadlockException', 'Detected deadlock.', 'invoice:7']);
done();
--EXPECT--
ok
