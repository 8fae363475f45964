--TEST--
Without strict_types, scalars and Stringables coerce, and named arguments work
--FILE--
<?php

namespace SLock\Testing;

use SLock;

require __DIR__ . '/../support/autoload.php';

$lock = new SLock(prefix: Backend::prefix(), timeout: '1.5', ttl: 5, renew: 1, reentrant: 0);
same(3, $lock->lock(3.0, '0.5'));
same('2.5', $lock->lock(2.5, 1));
same('text', $lock->lock(new class {
    public function __toString(): string
    {
        return 'text';
    }
}));
same('named', $lock->lockShared(limit: '2', mutex: 'named'));
same(1, $lock->synchronized(callback: fn() => 1, mutex: 'x'));
held(3, '2.5', 'text', 'named');

$name = 'by reference';
$lock->lockAll([&$name]);
held('by reference');
done();
--EXPECT--
ok
