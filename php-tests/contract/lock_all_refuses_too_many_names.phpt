--TEST--
lockAll() and synchronized() refuse more than 100,000 names at once
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock();
$names = range(1, 1_000_000);
takes(0.0, 0.1, fn() => throws(\ValueError::class, fn() => $lock->lockAll($names), '100000'));
throws(\ValueError::class, fn() => $lock->synchronized(range(0, 100_000), fn() => null), '100000');
free(1);
done();
--EXPECT--
ok
