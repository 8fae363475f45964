--TEST--
An argument of the wrong type is a TypeError that names it
--FILE--
<?php

namespace SLock\Testing;

use SLock;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock();
$calls = [
    ['$mutex', fn() => $lock->lock([])],
    ['$mutex', fn() => $lock->tryLock(new \stdClass())],
    ['$mutex', fn() => $lock->release([])],
    ['$timeout', fn() => $lock->lock('a', 'soon')],
    ['$mutexes', fn() => $lock->lockAll('a')],
    ['$mutexes', fn() => $lock->lockAll([null])],
    ['$limit', fn() => $lock->lockShared('a', limit: 'two')],
    ['$callback', fn() => $lock->synchronized('a', 'no_such_function')],
    ['$ttl', fn() => $lock->detach('a', [])],
    ['$token', fn() => $lock->adopt('a', [])],
    ['$id', fn() => SLock::trace([])],
    ['$dsn', fn() => new SLock(new \stdClass())],
    ['$dsn', fn() => new SLock([[]])],
    ['$sleep', fn() => new SLock(sleep: 'no_such_function')],
];
foreach ($calls as [$parameter, $call]) {
    throws(\TypeError::class, $call, $parameter);
}
throws(\ArgumentCountError::class, $lock->lock(...));
throws(\ArgumentCountError::class, fn() => $lock->release('a', 'b'));
throws(\ArgumentCountError::class, fn() => $lock->clean('a'));
throws(\Error::class, fn() => $lock->lock('a', wait: 1), '$wait');
free('a');
done();
--EXPECT--
ok
