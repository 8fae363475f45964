--TEST--
The idle child of a busy worker leaves a deleted table too, and both exit cleanly
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

Skip::unlessExtension('pcntl');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$path = Backend::freshTable();
$worker = new Child(<<<'PHP'
    $lock = new_lock();
    $work = fn() => array_map(fn($name) => $lock->release($lock->lock($name)), range(1, 100));
    $work();
    if (pcntl_fork() === 0) {
        $work();
        say('idle');
        hear();
        exit;
    }
    pcntl_wait($status);
    exit($status === 0 ? 0 : 1);
    PHP);
$worker->expect('idle');
unlink($path);
$lock = new_lock();
same('a', takes(0, 2, fn() => $lock->lock('a')));
same(['', 0], [$worker->finish(), $worker->wait()]);
done();
--EXPECT--
ok
