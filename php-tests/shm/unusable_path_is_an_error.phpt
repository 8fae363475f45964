--TEST--
A folder, a pipe or a missing folder as the table is an error that names the path
--FILE--
<?php

namespace SLock\Testing;

use SLock\BackendException;

require __DIR__ . '/../support/autoload.php';

$pipe = Scratch::table();
posix_mkfifo($pipe, 0o600);
foreach ([Scratch::dir(), $pipe, Scratch::dir() . '/missing/table'] as $path) {
    throws(BackendException::class, fn() => briefly(new_lock(dsn: "shm://{$path}"))->tryLock('a'), $path);
}
done();
--EXPECT--
ok
