--TEST--
Only slock run creates a table. A missing one is an error, unless it is the default
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$folder = Scratch::dir();
$typo = "--dsn=shm://{$folder}/typo";
foreach ([['list'], ['list', 'job'], ['release', '--force', 'job'], ['top'], ['metrics']] as $arguments) {
    contains("no lock table at {$folder}/typo", ends_with(69, slock($typo, ...$arguments)));
}
same([], glob("{$folder}/*"));

ini_set('slock.dsn', "shm://{$folder}/default");
same("[]\n", ends_with(0, slock('list', '--json')));
same("[]\n", ends_with(0, slock('list', '--json', "--dsn=shm://{$folder}/default")));
contains('not held', ends_with(1, slock('release', '--force', 'job')));
contains('HELD NOW (0)', ends_with(0, slock('top', '--interval=0.05')));
same(false, file_exists("{$folder}/default"));

ends_with(0, slock('run', $typo, 'job', '--', 'true'));
same("[]\n", ends_with(0, slock('list', '--json', $typo)));
done();
--EXPECT--
ok
