--TEST--
The command dies with the process that holds its lock, even if slock is killed too
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$run = slock('run', 'job', '--', 'sh', '-c', FAMILY);
$family = family($run);
posix_kill(holder_of('job'), SIGKILL);
same(128 + SIGKILL, $run->wait());
same([], alive($family));

$run = slock('run', 'job', '--', 'sh', '-c', 'sleep 60 & echo $$ $!; wait');
$group = array_map(intval(...), explode(' ', $run->read()));
same($group, alive($group));
$run->freeze();
posix_kill(holder_of('job'), SIGKILL);
$run->kill();
takes(0, 2.0, fn() => until('the command is gone', fn() => alive($group) === []));
done();
--EXPECT--
ok
