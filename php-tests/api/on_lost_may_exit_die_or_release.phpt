--TEST--
onLost may release, exit or die, and works beside signal handlers
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$run = static fn(string $action) => (new Child(<<<PHP
    pcntl_async_signals(true);
    pcntl_signal(SIGUSR1, fn() => say('signal'));
    register_shutdown_function(fn() => say('shutdown'));
    \$lock = new_lock(onLost: function () use (&\$lock, &\$over) { {$action} });
    \$lock->lockAll(['job', 'other']);
    posix_kill(getmypid(), SIGUSR1);
    \$lock->forceRelease('job');
    while (!\$over);
    say('went on');
    PHP, ini: ['log_errors' => 0, 'display_errors' => 0, 'error_log' => '/dev/null']))->finish();
same("signal\nwent on\nshutdown\n", $run('$lock->clean(); $over = true;'));
same("signal\nshutdown\n", $run('exit;'));
same("signal\nshutdown\n", $run('str_repeat("x", PHP_INT_MAX >> 8);'));
free('job', 'other');
done();
--EXPECT--
ok
