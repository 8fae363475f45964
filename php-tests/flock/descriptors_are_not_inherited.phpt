--TEST--
Neither a forked child nor a spawned program has the lock's descriptor
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessExtension('pcntl');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$dir = Scratch::dir();
Backend::choose('flock', "flock://{$dir}");
$child = new Child(<<<'PHP'
    $lock = new_lock();
    $lock->lock('a');
    $count = fn(string $pid) => substr_count(shell_exec("ls -l /proc/{$pid}/fd"), $argv[1]);
    say('holder ' . $count((string) getmypid()));
    say('program ' . $count('self'));
    pcntl_fork() === 0 ? say('child ' . $count((string) getmypid())) : pcntl_wait($status);
    PHP, ["{$dir}/"]);
same("holder 1\nprogram 0\nchild 0\n", $child->finish());
done();
--EXPECT--
ok
