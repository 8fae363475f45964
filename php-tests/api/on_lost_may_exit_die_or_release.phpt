--TEST--
onLost may release, exit or die
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$run = static fn(string $action) => (new Child(<<<PHP
    register_shutdown_function(fn() => say('shutdown'));
    \$lock = new_lock(onLost: function () use (&\$lock, &\$over) { {$action} });
    \$lock->lockAll(['job', 'other']);
    \$lock->forceRelease('job');
    while (!\$over);
    say('went on');
    PHP, ini: ['log_errors' => 0, 'display_errors' => 0, 'error_log' => '/dev/null']))->finish();
same("went on\nshutdown\n", $run('$lock->clean(); $over = true;'));
same("shutdown\n", $run('exit;'));
same("shutdown\n", $run('str_repeat("x", PHP_INT_MAX >> 8);'));
free('job', 'other');
done();
--EXPECT--
ok
