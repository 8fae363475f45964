--TEST--
Revolt's callbacks are separate holders, though they run on one fiber
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessRevolt();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$child = new Child(<<<'PHP'
    use Revolt\EventLoop;
    require getenv('REVOLT_AUTOLOAD');
    $lock = new_lock(reentrant: true);
    EventLoop::queue(function () use ($lock, &$first) {
        $first = Fiber::getCurrent();
        $lock->lock('job');
        say($lock->tryLock('job') && $lock->release('job') ? 'first enters again' : 'first is shut out');
    });
    EventLoop::queue(function () use ($lock, &$first) {
        say($first === Fiber::getCurrent() ? 'same fiber' : 'another fiber');
        EventLoop::delay(0.05, fn() => say($lock->release('job') ? 'third releases' : 'third cannot release'));
        $lock->lock('job');
        say('second has it');
        $lock->release('job');
    });
    EventLoop::run();

    // Ended callbacks leave nothing behind.
    $before = memory_get_usage();
    foreach (range(1, 2000) as $_) {
        EventLoop::queue(fn() => $lock->release('job'));
        EventLoop::run();
    }
    say(memory_get_usage() - $before < 50_000 ? 'flat' : 'grows');
    PHP);
same("first enters again\nsame fiber\nthird releases\nsecond has it\nflat\n", $child->finish());
done();
--EXPECT--
ok
