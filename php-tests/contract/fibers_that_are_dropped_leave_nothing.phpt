--TEST--
A fiber dropped while it holds or waits, or whose $sleep throws, leaves nothing behind
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$peer = new Peer();
$peer->lock('busy');
$lock = new_lock(sleep: Loop::sleep(...));
$holding = new \Fiber(fn() => $lock->synchronized('a', fn() => \Fiber::suspend('holding')));
$waiting = new \Fiber(fn() => $lock->lockAll(['b', 'busy'], INF));
$cancelled = new \Fiber(fn() => $lock->lockAll(['bb', 'busy'], INF));
array_map(fn($fiber) => $fiber->start(), [$waiting, $cancelled]);
$state = $holding->start();
$observer = new_lock();
until('each fiber has its first name', function () use (&$state, $holding, $waiting, $cancelled, $observer): bool {
    $state = $state === 'holding' ? $state : $holding->resume();
    array_map(fn($fiber) => $fiber->resume(), [$waiting, $cancelled]);

    return $state === 'holding' && $observer->inspect('b') !== null && $observer->inspect('bb') !== null;
});
held('a');
unset($holding, $waiting);
throws(\DomainException::class, fn() => $cancelled->throw(new \DomainException()));
$peer->release('busy');
$peer->lockAll(['a', 'b', 'bb', 'busy'], 2);
done();
--EXPECT--
ok
