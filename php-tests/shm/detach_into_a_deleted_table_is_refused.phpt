--TEST--
A hold is not detached in a table that has been deleted, where it would keep nobody out
--FILE--
<?php

namespace SLock\Testing;

use SLock\BackendException;

require __DIR__ . '/../support/autoload.php';

$table = Backend::freshTable();
$lock = new_lock();
array_map(static fn(int $name): bool => $lock->release($lock->lock($name)), range(1, 100));
$lock->lock('job');
unlink($table);
throws(BackendException::class, static fn(): string => $lock->detach('job', 3600), 'deleted');
same(true, $lock->release('job'));
$lock->lock('job');
$lock->detach('job', 3600);
held('job');
done();
--EXPECT--
ok
