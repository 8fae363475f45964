--TEST--
Names that differ only in an id count under one pattern
--FILE--
<?php

namespace SLock\Testing;

use SLock;

require __DIR__ . '/../support/autoload.php';

Backend::freshTable();
$lock = new_lock();
$names = [
    ...['order:1', 'order:123456', 'order:3f2b8c1e-9d4a-4f6b-a1c2-7e5d0b9a8f31', 'order:' . md5('a'), 'order:ABCDEFAB-9D4A-4F6B-A1C2-7E5D0B9A8F31'],
    ...['user:7:cart', 'user:8:cart', 'nightly-report', 5, 77],
];
array_map(fn($name) => $lock->release($lock->lock($name)), $names);
$acquired = array_map(fn($counts) => $counts['acquired'], SLock::stats()['shm']);
ksort($acquired);
same(['*' => 2, 'nightly-*' => 1, 'order:*' => 5, 'user:*' => 2], $acquired);
done();
--EXPECT--
ok
