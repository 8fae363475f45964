--TEST--
A table of the default size holds 32,768 names at once
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$path = Backend::freshTable();
$lock = new_lock();
$names = array_map(fn($id) => 'order:' . md5((string) $id), range(1, 32_768));
array_map($lock->lock(...), $names);
between(1, 16 << 20, filesize($path), 'size');
same(32_768, count($lock->locks()));
held($names[0], $names[20_000], $names[32_767]);
free('another');
$lock->clean();
same([], $lock->locks());
done();
--EXPECT--
ok
