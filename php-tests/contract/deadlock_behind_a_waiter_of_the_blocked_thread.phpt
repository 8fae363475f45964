--TEST--
A wait that would block the thread behind that thread's own waiter at a server throws at once
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessRevolt();
Skip::unlessExtension('pcntl');
Skip::unless(!in_array(Backend::name(), ['shm', 'flock'], true), 'no server hands out the lock');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock();
foreach (['', 'other'] as $alsoHeld) {
    $lock->lock('a');
    $child = new Child(<<<'PHP'
        require getenv('REVOLT_AUTOLOAD');
        
        pcntl_signal(SIGUSR1, function () {
            try {
                new_lock()->synchronized('a', fn() => say('served'), 3);
            } catch (SLock\Exception $failure) {
                say($failure::class);
            }
        });
        Revolt\EventLoop::queue(function () use ($argv) {
            $lock = new_lock(timeout: 20);
            $argv[1] === '' or $lock->lock($argv[1]);
            Revolt\EventLoop::delay(0.1, function () { posix_kill(getmypid(), SIGUSR1); pcntl_signal_dispatch(); });
            $lock->synchronized('a', fn() => say('task'));
        });
        Revolt\EventLoop::run();
        PHP, [$alsoHeld]);
    $child->expect(\SLock\DeadlockException::class);
    $lock->release('a');
    same("task\n", $child->finish());
}
done();
--EXPECT--
ok
