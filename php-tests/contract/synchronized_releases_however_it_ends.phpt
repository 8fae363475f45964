--TEST--
synchronized() returns the callback's value and always releases
--FILE--
<?php

namespace SLock\Testing;

use SLock\DeadlockException;
use SLock\TimeoutException;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock();
$value = new \stdClass();
same($value, $lock->synchronized('a', function () use ($value) {
    same(0, func_num_args());
    held('a');

    return $value;
}));
free('a');

throws(\DomainException::class, fn() => $lock->synchronized('a', fn() => throw new \DomainException()));
free('a');

throws(DeadlockException::class, fn() => $lock->synchronized('a', fn() => $lock->synchronized('a', fn() => say('ran'))));
free('a');

$peer = new Peer();
$peer->lock('a');
takes(0.05, 0.5, fn() => throws(TimeoutException::class, fn() => $lock->synchronized('a', fn() => say('ran'), 0.05)));
done();
--EXPECT--
ok
