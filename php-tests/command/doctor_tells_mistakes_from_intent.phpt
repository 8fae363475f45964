--TEST--
doctor fails on a process that locks elsewhere, even in another network namespace, but not on what is meant
--SKIPIF--
<?php
require __DIR__ . '/support.php';
SLock\Testing\Skip::unlessNamespaces();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$folder = 'flock://' . Scratch::dir();
$start = function (string $code, array $ini = [], array $wrapper = []) use ($folder): Child {
    $code = '$use = fn(SLock $lock) => $lock->synchronized("a", "time"); ' . $code . '; say("ready"); hear();';
    $child = new Child($code, [$folder], $ini + ['slock.prefix' => Backend::prefix()], $wrapper, lean: true);
    $child->expect('ready');

    return $child;
};
$meant = [
    $start('$use(new SLock()); $use(new SLock($argv[1]))'),
    $start('$use(new SLock($argv[1], prefix: "another" . ini_get("slock.prefix")))'),
    $start('(new SLock($argv[1]))->inspect("a")'),
    $start('$use(new SLock("memory://"))'),
];
contains('agree', found(doctor(0), 'ok', 'agreement'));
contains('No other running process has the prefix', found(doctor(0, ['--prefix=lone' . Backend::prefix()]), 'warning', 'agreement'));

$strays = [
    $start('$use(new SLock($argv[1]))', wrapper: ['unshare', '--net']),
    $start('$use(new SLock()); $use(new SLock("' . ini_get('slock.dsn') . '"))', ['slock.dsn' => $folder]),
    $start('$use(new SLock($argv[1])); if (pcntl_fork() > 0) { exit; } $use(new SLock($argv[1]))'),
];
contains('3 processes', found(doctor(1), 'failure', 'agreement'));
done();
--EXPECT--
ok
