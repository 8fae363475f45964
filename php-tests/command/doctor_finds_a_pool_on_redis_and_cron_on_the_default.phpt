--TEST--
With the pool on Redis and the CLI on its default, cron runs during a request; doctor, list, top and a health page say so
--CONFLICTS--
# Any process on shared memory, even another test's, would explain what the statistics show.
all
--SKIPIF--
<?php
require __DIR__ . '/support.php';
SLock\Testing\Skip::unlessProgram('redis-server');
SLock\Testing\Skip::unlessFpmTitles();
SLock\Testing\Skip::unlessNamespaces();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

[$redis, $host, $prefix] = [new RedisServer(password: 'sesame'), new PrivateShm(), Backend::prefix()];
$cli = ['slock.dsn' => 'shm://', 'slock.prefix' => $prefix];
$slock = fn(string ...$words) => new Process([...$host->wrapper(), ...Php::command($cli, lean: true), __DIR__ . '/../../bin/slock', ...$words]);
$pool = new Fpm(1, $cli, ['php_admin_value[slock.dsn]' => "\"{$redis->dsn()}\""], wrapper: $host->wrapper());
$gate = new \SLock($gateDsn = 'flock://' . Scratch::dir(), prefix: "gate{$prefix}");
$gate->lock('gate');
$request = $pool->run('$lock = new SLock(); $lock->lock("job"); say(getmypid()); (new SLock($_GET[0], 60, prefix: $_GET[1]))->synchronized("gate", "time");', [$gateDsn, "gate{$prefix}"]);
$worker = (int) $request->read();
same("ran\n", ends_with(0, $slock('run', '--timeout=0', 'job', '--', 'echo', 'ran')), 'the mistake');
$gate->clean();
$request->finish();

$report = doctor(1, ini: $cli, wrapper: $host->wrapper());
same([false, 'shm', 'shm://', $prefix], [$report['healthy'], $report['backend'], $report['dsn'], $report['prefix']]);
$stray = "(FPM pool test; pid {$worker}) locks on redis://{$redis->address()}";
contains($stray, found($report, 'failure', 'agreement'));
$text = ends_with(1, $slock('doctor'));
contains($stray, $text);
contains('the same slock.dsn', $text);
lacks('sesame', $text . json_encode($report) . file_get_contents('/proc/net/unix'));

$list = ends_with(0, $slock('list'));
contains('Reading shm:// ', $list);
contains($stray, $list);
$frame = json_decode(ends_with(0, $slock('top', '--json', '--interval=0.05')), true);
same('shm://', $frame['dsn']);
contains($stray, $frame['warnings'][0]);

$page = health($pool);
same([true, 'redis'], [$page['healthy'], $page['backend']]);
contains('locked on the back end "shm". It has ended', found($page, 'warning', 'agreement'));
contains('a renewal', found($page, 'ok', 'locking'));

doctor(0, ["--allow={$redis->dsn()}"], $cli, $host->wrapper());
$mended = doctor(0, ini: ['slock.dsn' => $redis->dsn()], wrapper: $host->wrapper());
same([[$worker]], array_column(array_filter($mended['others'], fn(array $group) => $group['shared']), 'pids'));
done();
--EXPECT--
ok
