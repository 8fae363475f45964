--TEST--
After a crowd of waiters is killed, releases stop scanning its records, even if its last waiter stays
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

Skip::unlessExtension('pcntl');
Skip::underValgrind('too many processes');
--FILE--
<?php

namespace SLock\Testing;

use SLock\TimeoutException;

require __DIR__ . '/support.php';

$path = Backend::freshTable();
$lock = new_lock();
$crowd = new Crowd($lock->lock('a'), 60);
$straggler = (new Peer())->queue('lock', $lock->lock('b'), 60);
between(61, 70, header_cell($path, 16), 'waiter records to scan');
$crowd->signal(SIGKILL, 0, 60);
$visitor = new Peer();
until('few records need scanning', function () use ($visitor, $path): bool {
    throws(TimeoutException::class, fn() => $visitor->lock('a', 0.01));

    return header_cell($path, 16) <= 16;
}, 10);
$lock->release('b');
same('b', $straggler->result());
done();
--EXPECT--
ok
