--TEST--
make deb packs the library, its ini file, the stub and the command, for this PHP
--SKIPIF--
<?php
require __DIR__ . '/../support/autoload.php';
SLock\Testing\Skip::unlessProgram('make', 'dpkg-shlibdeps');
SLock\Testing\Skip::unless(str_starts_with(PHP_CONFIG_FILE_PATH, '/etc/php/'), 'this is not a Debian PHP');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$out = Scratch::dir();
Process::run(['make', '-s', '-C', dirname(__DIR__, 2), 'deb', "DEB_DIR={$out}", 'SLOCK_SO=' . Php::library()], 120.0);
[$deb] = glob("{$out}/*.deb");
$version = PHP_MAJOR_VERSION . '.' . PHP_MINOR_VERSION;
same(phpversion('slock') . "\n", Process::run(['dpkg-deb', '--field', $deb, 'Version']));
$depends = Process::run(['dpkg-deb', '--field', $deb, 'Depends']);
contains('phpapi-' . basename(PHP_EXTENSION_DIR), $depends);
contains('libc6', $depends);

Process::run(['dpkg-deb', '--extract', $deb, "{$out}/root"]);
$php = [Php::binary(), '-c', "{$out}/root/etc/php/{$version}/mods-available/slock.ini", '-d', "extension_dir={$out}/root" . PHP_EXTENSION_DIR];
same('slock ' . phpversion('slock') . "\n", Process::run(['env', 'PHP_INI_SCAN_DIR=', ...$php, "{$out}/root/usr/bin/slock", '--version']));
check(is_file("{$out}/root/usr/share/slock/slock.stub.php"), 'the stub is packed');
done();
--EXPECT--
ok
