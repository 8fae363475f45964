--TEST--
A signal handler runs during a wait, which then goes on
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
$child = new Child(<<<'PHP'
    $lock = new_lock();
    pcntl_async_signals(true);
    pcntl_signal(SIGUSR1, fn() => say($lock->synchronized('b', fn() => 'handled')));
    say('waiting');
    say($lock->lock('a', INF));
    PHP);
$child->expect('waiting');
Backend::awaitWaiter('a', $child->pid);
$child->signal(SIGUSR1);
takes(0, 0.5, fn() => $child->expect('handled'));
same(false, $child->speaks(0.05));
$lock->release('a');
same("a\n", $child->finish());
done();
--EXPECT--
ok
