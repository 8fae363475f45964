--TEST--
A forked child has gauges of its own, and doesn't keep its dead parent's alive
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessExtension('pcntl', 'posix');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::freshTable();
$parent = new Child(<<<'PHP'
    $lock = new_lock();
    $lock->release($lock->lock('parent:0'));
    $lock->lock('parent:1');
    if (pcntl_fork() === 0) {
        $lock->lock('child:1');
        say('forked');
    } elseif (pcntl_fork() === 0) {
        say('forked');
    }
    sleep(60);
    PHP);
$parent->expect('forked');
$parent->expect('forked');
same([[1, 0], [1, 0]], [Gauges::of('parent:*'), Gauges::of('child:*')]);
posix_kill($parent->pid, SIGKILL);
Gauges::await('parent:*', 0, 0);
same([1, 0], Gauges::of('child:*'));
done();
--EXPECT--
ok
