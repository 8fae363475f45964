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
    // Each process lists its own descriptors, so none opens or closes meanwhile.
    $count = fn() => count(array_filter(glob('/proc/self/fd/*'), fn($link) => is_link($link) && str_starts_with(readlink($link), $argv[1])));
    say('holder ' . $count());
    say('program ' . substr_count(shell_exec('exec ls -l /proc/self/fd'), $argv[1]));
    pcntl_fork() === 0 ? say('child ' . $count()) : pcntl_wait($status);
    PHP, ["{$dir}/"]);
same("holder 1\nprogram 0\nchild 0\n", $child->finish());
done();
--EXPECT--
ok
