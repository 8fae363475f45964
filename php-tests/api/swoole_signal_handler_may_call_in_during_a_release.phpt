--TEST--
With Swoole loaded, a signal handler that interrupts release() can use SLock
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessSwoole();
Skip::unlessExtension('pcntl');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$child = new Child(<<<'PHP'
    [$lock, $other] = [new_lock(), new_lock()];
    $lock->lock('kept');
    pcntl_async_signals(true);
    pcntl_signal(SIGUSR1, fn() => say($other->synchronized('b', fn() => 'handled')));
    say('looping');
    while (true) {
        $lock->release('a');
    }
    PHP, ini: ['extension' => env('SWOOLE_SO')]);
$child->expect('looping');
for ($round = 0; $round < 100; $round++) {
    // Lets the last handler return, so that the signal lands in the loop.
    usleep(1000);
    $child->signal(SIGUSR1);
    $child->expect('handled');
}
held('kept');
done();
--EXPECT--
ok
