--TEST--
A command that runs past --min-hold keeps the lock until it ends, and no longer
--SKIPIF--
<?php
require __DIR__ . '/support.php';
SLock\Testing\Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

foreach ([(string) ini_get('slock.dsn'), (new RedisServer())->dsn('timeout=0.3')] as $dsn) {
    $lock = new \SLock($dsn);
    // The lease comes from the setting, which has a unit.
    $command = [...Php::command(['slock.ttl' => '1500ms']), __DIR__ . '/../../bin/slock', 'run', "--dsn={$dsn}"];
    $next = new Peer(['dsn' => $dsn, 'prefix' => 'sl:']);
    $began = now();
    $stopped = new Process([...$command, '--min-hold=1', '--max-time=0.1', 'stopped', '--', 'sleep', '60']);
    $run = new Process([...$command, '--min-hold=200ms', 'job', '--', 'sh', '-c', 'echo $PPID; read -r _']);
    ends_with(124, $stopped);
    $next->begin('lock', 'stopped', 10);

    $guard = (int) $run->read();
    throws(\SLock\TimeoutException::class, fn() => $lock->lock('job', 2));
    same($guard, $lock->inspect('job')['holders'][0]['pid']);
    $run->send();
    ends_with(0, $run);
    same(null, $lock->inspect('job'));

    same('stopped', $next->result());
    check($next->ended - $began >= 1, 'a command that was stopped keeps its minimum');
}
done();
--EXPECT--
ok
