--TEST--
On memory://, a forked child starts with an empty table and leaves its parent's alone
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessExtension('pcntl');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$lock = new \SLock('memory://');
$lock->lock('job');
$lock->detachAs('job', 'owner', 30);
$child = pcntl_fork();
if ($child === 0) {
    $isEmpty = $lock->locks() === [] && $lock->tryLock('job') && $lock->tryLock('child');
    posix_kill(getmypid(), $isEmpty ? SIGKILL : SIGTERM);
}
pcntl_waitpid($child, $status);
same(SIGKILL, pcntl_wtermsig($status), 'a forked child starts with an empty table');
same(['job'], array_column($lock->locks(), 'mutex'));
done();
--EXPECT--
ok
