--TEST--
slock run --min-hold leaves the lock behind, however the command or slock itself ends
--SKIPIF--
<?php
require __DIR__ . '/support.php';
SLock\Testing\Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

foreach ([(string) ini_get('slock.dsn'), (new RedisServer())->dsn(), implode(' ', (new RedLock(3))->dsn())] as $dsn) {
    $lock = new \SLock(str_contains($dsn, ' ') ? explode(' ', $dsn) : $dsn);
    $left = fn(string $name): float => $lock->inspect($name)['holders'][0]['remaining'];
    $start = fn(string $name): Process => slock('run', "--dsn={$dsn}", '--min-hold=100', '--ttl=50', $name, '--', 'sh', '-c', 'echo $$ $PPID; read -r _; exit 3');

    ends_with(3, $start('ended'));
    between(80, 100, $left('ended'));
    same('', ends_with(0, slock('run', "--dsn={$dsn}", '--skip', 'ended', '--', 'echo', 'ran twice')));

    foreach (['command', 'guard', 'slock'] as $victim) {
        $run = $start($victim);
        [$command, $guard] = array_map(intval(...), explode(' ', $run->read()));
        posix_kill(['command' => $command, 'guard' => $guard, 'slock' => $run->pid][$victim], SIGKILL);
        until('all of it has gone', fn() => alive([$command, $guard]) === []);
        between(80, $victim === 'guard' ? 150 : 100, $left($victim), "the lease after a killed {$victim}");
    }

    $run = $start('forced');
    $run->read();
    $lock->forceRelease('forced');
    same(70, $run->wait());
}

$refusal = ends_with(69, slock('run', '--dsn=flock://' . Scratch::dir(), '--min-hold=1', 'job', '--', 'echo', 'it ran'));
contains('--min-hold', $refusal);
lacks('it ran', $refusal);
done();
--EXPECT--
ok
