--TEST--
make install stages a working extension and command, and make uninstall removes them
--SKIPIF--
<?php
require __DIR__ . '/../support/autoload.php';
SLock\Testing\Skip::unlessProgram('make', SLock\Testing\env('PHP_CONFIG') ?? 'php-config');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$root = Scratch::dir();
$make = fn(string $target) => Process::run(['make', '-s', '-C', dirname(__DIR__, 2), $target, "DESTDIR={$root}", 'PREFIX=/usr/local', 'SLOCK_SO=' . Php::library()]);
$find = fn(string $name) => trim(Process::run(['find', $root, '!', '-type', 'd', '-name', $name]));

$make('install');
$php = [Php::binary(), '-n', '-d', 'extension=' . $find('slock.so'), '-d', 'slock.dsn="' . ini_get('slock.dsn') . '"'];
$lock = new \SLock();
$lock->lock('installed');
contains('installed', Process::run([...$php, "{$root}/usr/local/bin/slock", 'list']));
check($find('slock.stub.php') !== '', 'the stub is installed');

$make('uninstall');
same('', $find('*'));
done();
--EXPECT--
ok
