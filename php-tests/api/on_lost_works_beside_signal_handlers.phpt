--TEST--
onLost and an asynchronous signal handler both run
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessExtension('pcntl');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

[$signalled, $lost] = [false, false];
pcntl_async_signals(true);
pcntl_signal(SIGUSR1, static function () use (&$signalled): void {
    $signalled = true;
});
$lock = new_lock(onLost: static function () use (&$lost): void {
    $lost = true;
});
$lock->lock('job');
posix_kill(getmypid(), SIGUSR1);
same([true, false], [$signalled, $lost]);
$lock->forceRelease('job');
until('onLost runs', static function () use (&$lost): bool {
    return $lost;
});
throws(\SLock\LostException::class, fn() => $lock->release('job'));
done();
--EXPECT--
ok
