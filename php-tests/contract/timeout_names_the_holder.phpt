--TEST--
TimeoutException carries the holder, and shows it as a string
--FILE--
<?php

namespace SLock\Testing;

use SLock\TimeoutException;

require __DIR__ . '/../support/autoload.php';

$holder = new Peer();
$holder->trace('request-9');
$holder->lock('order:1');
$timeout = throws(TimeoutException::class, fn() => briefly(new_lock())->lock('order:1', 0.05));
same(['pid', 'host', 'script', 'trace', 'age', 'remaining'], array_keys($timeout->holder));
contains('lock timeout.', (string) $timeout);
contains('order:1', (string) $timeout);
if (Backend::has('listing')) {
    same([$holder->pid, gethostname(), 'request-9'], [$timeout->holder['pid'], $timeout->holder['host'], $timeout->holder['trace']]);
    contains((string) $holder->pid, (string) $timeout);
    contains('request-9', (string) $timeout);
}
done();
--EXPECT--
ok
