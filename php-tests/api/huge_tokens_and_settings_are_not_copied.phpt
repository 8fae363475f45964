--TEST--
A huge token or setting is refused without taking memory outside PHP's limit
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$peak = fn() => (int) substr(strstr(file_get_contents('/proc/self/status'), 'VmHWM:'), 6) << 10;
$lock = new_lock();
$lock->lock('a');
$huge = str_repeat('a ', 16 << 20);
$before = $peak();
same(false, $lock->adopt('b', $huge));
throws(\ValueError::class, fn() => $lock->detachAs('a', $huge, 1), '4096 bytes');
same(false, @ini_set('slock.patterns', $huge));
between(0, 16 << 20, $peak() - $before, 'growth of the peak memory');
done();
--EXPECT--
ok
