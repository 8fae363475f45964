--TEST--
onLost is not called for a hold that stands, ends well or stays with a parent
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessExtension('pcntl');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock(onLost: static fn() => say('called'));
$lock->lockAll(['a', 'b']);
$child = pcntl_fork();
for ($end = now() + 0.1; now() < $end;) {
    usleep(1000);
}
if ($child === 0) {
    $lock->synchronized('c', static fn() => usleep(50_000));
    posix_kill(getmypid(), SIGKILL);
}
pcntl_waitpid($child, $status);
same([true, true], [$lock->release('a'), $lock->release('b')]);
usleep(50_000);

// A callback that refers to its object doesn't keep it alive.
$owner = new \stdClass();
$owner->lock = new_lock(onLost: static fn() => $owner);
$owner->lock->lock('a');
unset($owner);
gc_collect_cycles();
freed('a');
done();
--EXPECT--
ok
