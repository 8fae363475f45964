--TEST--
lockAll() and synchronized() refuse more than 16 MiB of names before they copy any
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$peak = fn() => (int) substr(strstr(file_get_contents('/proc/self/status'), 'VmHWM:'), 6) << 10;
$long = str_repeat('x', 4096);
$references = [];
for ($count = 0; $count < 100_000; $count++) {
    $references[] = &$long;
}
$cases = [
    [new_lock(), array_fill(0, 100_000, $long)],
    [new_lock(), $references],
    [new_lock(prefix: $long), range(1, 100_000)],
];
$before = $peak();
foreach ($cases as [$lock, $names]) {
    throws(\ValueError::class, fn() => $lock->lockAll($names), '16777216 bytes');
    throws(\ValueError::class, fn() => $lock->synchronized($names, fn() => say('ran')), '16777216 bytes');
}
between(0, 16 << 20, $peak() - $before, 'growth of the peak memory');

$name = str_pad(Backend::prefix(), 4096, 'x');
$lock = new_lock(prefix: '');
$lock->lockAll(array_fill(0, 4096, $name));
same(true, $lock->release($name));
throws(\ValueError::class, fn() => $lock->lockAll([...array_fill(0, 4096, $name), 1]), '16777217 given');
done();
--EXPECT--
ok
