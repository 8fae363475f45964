--TEST--
slock run locks on flock, and on RedLock from repeated options or the environment
--SKIPIF--
<?php
require __DIR__ . '/support.php';
SLock\Testing\Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$nodes = (new RedLock())->dsn();
$folder = 'flock://' . Scratch::dir();
$cases = [
    [$folder, ['--dsn', $folder], []],
    [$nodes, array_map(fn($dsn) => "--dsn={$dsn}", $nodes), []],
    [$nodes, ['--dsn-env=NODES'], ['NODES' => implode(' ', $nodes)]],
];
foreach ($cases as [$dsn, $options, $env]) {
    $run = new Process(slock_command('run', 'job', ...$options, ...['--', 'sh', '-c', 'echo ready; read -r _']), $env);
    $run->expect('ready');
    $lock = new \SLock($dsn);
    same(false, $lock->tryLock('job'));
    $run->send();
    ends_with(0, $run);
    same(true, $lock->release($lock->lock('job', 1)));
}
done();
--EXPECT--
ok
