--TEST--
Code written for the APC class runs as it did
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$lock = new \slock();
$key = $lock->lock(123);
same(123, $key);
$message = function (callable $call) {
    try {
        $call();
    } catch (\Exception $thrown) {
        return $thrown->getMessage();
    }
};
same('Detected deadlock.', $message(fn() => $lock->lock(123)));
$peer = new Peer(['prefix' => 'sl:', 'timeout' => 0]);
same('lock timeout.', $message(fn() => $peer->lock(123)));
same([true, false, false], [$lock->release($key), $lock->release(false), $lock->release(null)]);

$lock->lock(1);
same(null, $lock->clean());
$lock->lock(2);
unset($lock);
same([true, true, true], array_map($peer->tryLock(...), [123, 1, 2]));
done();
--EXPECT--
ok
