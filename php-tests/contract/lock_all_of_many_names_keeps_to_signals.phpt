--TEST--
A signal handler can end a lockAll() of many free names, which then holds none
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessExtension('pcntl');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

if (Backend::has('expiry')) {
    // So many requests at once would hold up the tests that share the servers.
    Backend::choose(Backend::name(), Backend::start(Backend::name()));
}
pcntl_async_signals(true);
pcntl_signal(SIGUSR1, static fn() => throw new \DomainException());
$lock = new_lock(timeout: INF);
$names = range(10_000, Backend::name() === 'flock' ? 10_500 : 40_000);
// One name stays busy, so the signal always comes before the call could return.
$child = new Child(<<<'PHP'
    $lock = new_lock();
    say($lock->lock(10_400));
    SLock\Testing\until('the parent has begun', fn() => $lock->inspect(10_000) !== null);
    posix_kill(posix_getppid(), SIGUSR1);
    hear();
    PHP);
$child->expect('10400');
throws(\DomainException::class, fn() => $lock->lockAll($names));
same('', $child->finish());
same([], array_filter($names, $lock->release(...)));
(new Peer())->lockAll([10_000, 10_399, 10_400, 10_401, end($names)], 5);
done();
--EXPECT--
ok
