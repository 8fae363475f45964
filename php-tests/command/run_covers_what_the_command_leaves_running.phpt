--TEST--
slock run keeps the lock for the command's background work, but not for a daemon
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$run = slock('run', 'job', '--', 'sh', '-c', 'exec 3<&0; (read -r _ <&3; echo late) & echo $$; exit 3');
$command = (int) $run->read();
until('the command has ended', fn() => !file_exists("/proc/{$command}"));
same(false, $run->speaks(0.3));
same(false, briefly(new \SLock())->tryLock('job'));
$run->send();
same("late\n", ends_with(3, $run));

$daemon = (int) ends_with(0, slock('run', 'job', '--', 'sh', '-c', 'setsid sleep 60 > /dev/null 2>&1 & echo $!'));
same([$daemon], alive([$daemon]));
posix_kill($daemon, SIGKILL);

$run = slock('run', '--grace=0.1', 'job', '--', 'sh', '-c', '(trap "" TERM; exec sh -c \'echo $$; exec sleep 60\') & wait');
$stubborn = (int) $run->read();
$run->signal(SIGTERM);
ends_with(128 + SIGTERM, $run);
same([], alive([$stubborn]));
done();
--EXPECT--
ok
