--TEST--
As pid 1, slock run reaps orphans, passes on signals, and exits with the command's status and no orphan's
--SKIPIF--
<?php
require __DIR__ . '/support.php';
SLock\Testing\Skip::unlessNamespaces();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$children = static fn(int $pid): array => array_map(intval(...), array_filter(explode(' ', file_get_contents("/proc/{$pid}/task/{$pid}/children"))));
$contained = static fn(string $script): Process => new Process([
    ...['unshare', '--pid', '--fork', '--kill-child', '--mount-proc'],
    ...slock_command('run', '--timeout=inf', 'job', '--', 'sh', '-c', $script),
]);

$run = $contained('exec 3<&0; for _ in $(seq 20); do ( (read -r _ <&3; exit 9) & ); done; trap "exit 5" TERM; echo orphaned; sleep 60 & wait');
$run->expect('orphaned');
[$first] = $children($run->pid);
same(21, count($children($first)), 'the guard and the orphans');
array_map($run->send(...), array_fill(0, 20, 'end'));
until('only the guard is left', static fn(): bool => count($children($first)) === 1);
$lock = new \SLock();
same(false, $lock->tryLock('job'));
posix_kill($first, SIGTERM);
ends_with(5, $run);

ends_with(128 + SIGKILL, $contained('kill -KILL $$'));

$lock->lock('job', 0);
$run = $contained('echo ran');
await_waiter('job');
posix_kill($children($run->pid)[0], SIGTERM);
same('', ends_with(128 + SIGTERM, $run), 'stopped while it waits');
done();
--EXPECT--
ok
