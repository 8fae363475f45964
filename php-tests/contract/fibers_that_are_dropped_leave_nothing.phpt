--TEST--
A fiber dropped while it holds or waits, or whose $sleep throws, leaves nothing behind
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$peer = new Peer();
$peer->lock('busy');
$lock = new_lock(sleep: Loop::sleep(...));
$holding = new \Fiber(fn() => $lock->synchronized('a', \Fiber::suspend(...)));
$waiting = new \Fiber(fn() => $lock->lockAll(['b', 'busy'], INF));
$cancelled = new \Fiber(fn() => $lock->lockAll(['bb', 'busy'], INF));
array_map(fn($fiber) => $fiber->start(), [$holding, $waiting, $cancelled]);
held('a');
unset($holding, $waiting);
throws(\DomainException::class, fn() => $cancelled->throw(new \DomainException()));
$peer->release('busy');
free('a', 'b', 'bb', 'busy');
done();
--EXPECT--
ok
