--TEST--
Different names never share a lock, whatever their bytes
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$long = str_repeat('x', 4095);
$names = [
    ...['a', 'A', 'a ', ' a', "a\0", "a\0b", "\0", "\xff\xfe", "\xff", 'ä', "a\u{308}", "a\n", '1', '01', '1.0', '+1'],
    ...['.', '..', '../a', 'a/b', 'a_b', 'a%2Fb', '/', '{a}', '{a}b', '{}', '}{', '{', '*', '?', "'", '"', '\\', '%s'],
    ...["{$long}1", "{$long}2", "1{$long}", str_repeat('y', 64), str_repeat('y', 65), str_repeat('y', 255), str_repeat('y', 256)],
];
$lock = new_lock();
foreach ($names as $name) {
    free($name);
    same($name, $lock->lock($name, 0));
    held($name);
}
foreach ($names as $name) {
    held($name);
    same(true, $lock->release($name));
    free($name);
}
done();
--EXPECT--
ok
