--TEST--
slock run passes signals on, and keeps the lock while the command handles them
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$names = ['HUP' => SIGHUP, 'INT' => SIGINT, 'QUIT' => SIGQUIT, 'TERM' => SIGTERM, 'USR1' => SIGUSR1, 'USR2' => SIGUSR2];
$script = 'for name; do trap "echo $name" "$name"; done; echo ready; until read -r _; do :; done; exit 5';
$run = new Process(['env', '--default-signal', ...slock_command('run', 'job', '--', 'sh', '-c', $script, 'sh', ...array_keys($names))]);
$run->expect('ready');
foreach ($names as $name => $signal) {
    $run->signal($signal);
    $run->expect($name);
    same(false, briefly(new \SLock())->tryLock('job'));
}
$run->send();
ends_with(5, $run);

$run = new Process(['nohup', ...slock_command('run', 'job', '--', 'sh', '-c', 'echo ready; exec sleep 60')]);
$run->expect('ready');
$run->signal(SIGHUP);
$run->signal(SIGTERM);
ends_with(128 + SIGTERM, $run);
done();
--EXPECT--
ok
