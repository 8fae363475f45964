--TEST--
slock run holds the lock for the command, and passes on its arguments, input and status
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$run = slock('run', 'job', '--', 'sh', '-c', 'echo "$1|$2"; read -r status; exit "$status"', 'sh', '--json', '$HOME *');
$run->expect('--json|$HOME *');
$lock = new \SLock();
same(false, $lock->tryLock('job'));
$run->send('42');
same('', ends_with(42, $run));
same(null, $lock->inspect('job'));

ends_with(128 + SIGKILL, slock('run', 'job', '--', 'sh', '-c', 'kill -KILL $$'));
contains('no-such-program', ends_with(127, slock('run', 'job', '--', 'no-such-program')));
ends_with(126, slock('run', 'job', '--', __FILE__));
same("y\n", ends_with(0, slock('run', 'job', '--', 'sh', '-c', 'yes | head -n 1')), 'a pipeline that relies on SIGPIPE');
done();
--EXPECT--
ok
