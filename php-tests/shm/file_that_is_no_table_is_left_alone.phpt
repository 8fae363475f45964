--TEST--
A DSN that names some other file is refused, and the file is unchanged
--FILE--
<?php

namespace SLock\Testing;

use SLock\BackendException;

require __DIR__ . '/../support/autoload.php';

$path = Scratch::file('orders.csv', "id,total\n1,20\n");
throws(BackendException::class, fn() => briefly(new_lock(dsn: "shm://{$path}"))->tryLock('a'), $path);
same("id,total\n1,20\n", file_get_contents($path));
done();
--EXPECT--
ok
