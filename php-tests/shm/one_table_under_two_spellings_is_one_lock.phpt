--TEST--
Two spellings of a table's path give one lock, also within a process
--FILE--
<?php

namespace SLock\Testing;

use SLock\DeadlockException;

require __DIR__ . '/../support/autoload.php';

$path = Backend::freshTable();
$lock = new_lock();
$lock->lock('a');
$alias = new_lock(dsn: 'shm://' . dirname($path) . '//' . basename($path));
same(false, $alias->tryLock('a'));
throws(DeadlockException::class, fn() => $alias->lock('a', 1));
unset($alias);
held('a');
done();
--EXPECT--
ok
