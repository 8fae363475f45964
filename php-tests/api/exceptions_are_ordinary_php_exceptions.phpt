--TEST--
Exceptions carry file, line and trace, share a base class, and keep any bytes of a name
--FILE--
<?php

namespace SLock\Testing;

use SLock\DeadlockException;
use SLock\LostException;

require __DIR__ . '/../support/autoload.php';

foreach (['Timeout', 'Deadlock', 'Lost', 'Backend', 'Unsupported'] as $kind) {
    $class = "SLock\\{$kind}Exception";
    $made = new $class('message', 3);
    check($made instanceof \SLock\Exception && $made instanceof \RuntimeException, "{$class} has its parents");
    contains('message', (string) $made);
}
$lock = new_lock();
$name = "a\0\xff\e[2J%s";
$lock->lock($name);
[$deadlock, $line] = [throws(DeadlockException::class, fn() => $lock->lock($name)), __LINE__];
same([__FILE__, $line, 'lock'], [$deadlock->getFile(), $deadlock->getLine(), $deadlock->getTrace()[0]['function']]);
same([$name, [$name]], [$deadlock->mutex, $deadlock->cycle]);
lacks("\e", strstr((string) $deadlock, 'Stack trace', true));

$lock->forceRelease($name);
$lost = throws(LostException::class, fn() => $lock->release($name));
same($name, $lost->mutex);
lacks("\e", $lost->getMessage());
done();
--EXPECT--
ok
