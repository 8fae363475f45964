--TEST--
A signal handler that throws or exits ends the wait and leaves nothing behind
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
$code = <<<'PHP'
    $lock = new_lock();
    pcntl_async_signals(true);
    pcntl_signal(SIGUSR1, fn() => throw new DomainException('thrown'));
    pcntl_signal(SIGTERM, fn() => exit(3));
    register_shutdown_function(fn() => say('exited'));
    $lock->lock('own');
    say('waiting');
    try {
        $lock->lockAll(['a', 'busy'], INF);
    } catch (DomainException $thrown) {
        say($thrown->getMessage());
        hear();
    }
    PHP;
foreach ([SIGTERM, SIGUSR1] as $signal) {
    $lock->lock('busy');
    $child = new Child($code);
    $child->expect('waiting');
    Backend::awaitWaiter('busy', $child->pid);
    $child->signal($signal);
    takes(0, 0.6, fn() => $child->expect($signal === SIGTERM ? 'exited' : 'thrown'));
    $signal === SIGTERM && same(3, $child->wait());
    $lock->release('busy');
    freed('a', 'busy');
    $signal === SIGTERM ? freed('own') : held('own');
}
done();
--EXPECT--
ok
