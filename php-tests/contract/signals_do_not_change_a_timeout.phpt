--TEST--
A stream of signals neither shortens nor lengthens a wait
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessExtension('pcntl');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock();
$lock->lock('a');
$watch = new Stopwatch();
$child = new Child(<<<'PHP'
    pcntl_async_signals(true);
    pcntl_signal(SIGUSR1, fn() => null, false);
    say('waiting');
    $start = now();
    try {
        briefly(new_lock())->lock('a', 0.4);
    } catch (SLock\TimeoutException) {
        say(now() - $start);
    }
    PHP);
$child->expect('waiting');
until('the wait ends', function () use ($child) {
    posix_kill($child->pid, SIGUSR1);

    return $child->speaks(0.005);
});
$watch->lasted(0.4, 0.7, (float) $child->read());
done();
--EXPECT--
ok
