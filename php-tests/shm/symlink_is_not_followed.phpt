--TEST--
A symlink in the table's place is refused, and its target is left alone
--FILE--
<?php

namespace SLock\Testing;

use SLock\BackendException;

require __DIR__ . '/../support/autoload.php';

$target = Scratch::file('precious', 'content');
foreach ([$target, "{$target}.missing"] as $destination) {
    $path = Backend::freshTable();
    symlink($destination, $path);
    throws(BackendException::class, fn() => briefly(new_lock())->tryLock('a'), $path);
}
same('content', file_get_contents($target));
same(false, file_exists("{$target}.missing"));
done();
--EXPECT--
ok
