--TEST--
Outside any fiber a wait runs Revolt's loop, but a destructor and a signal handler block
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessAmp();
Skip::unlessExtension('pcntl');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$child = new Child(<<<'PHP'
    require getenv('REVOLT_AUTOLOAD');
    $lock = new_lock();
    $holding = new Amp\DeferredFuture();
    Amp\async(fn() => $lock->synchronized('a', function () use ($holding) {
        $holding->complete();
        Amp\delay(0.05);
        say('fiber');
    }));
    $holding->getFuture()->await();
    say($lock->lock('a'));
    Amp\async(function () use ($lock) {
        new class($lock) {
            function __construct(private SLock $lock) {}
            function __destruct() { say($this->lock->synchronized('b', fn() => 'destructor')); }
        };
        pcntl_signal(SIGUSR1, fn() => say($lock->synchronized('b', fn() => 'handler')));
        posix_kill(getmypid(), SIGUSR1);
        pcntl_signal_dispatch();
    })->await();
    Revolt\EventLoop::run();
    say(count(Revolt\EventLoop::getIdentifiers()));
    PHP);
same("fiber\na\ndestructor\nhandler\n0\n", $child->finish());
done();
--EXPECT--
ok
