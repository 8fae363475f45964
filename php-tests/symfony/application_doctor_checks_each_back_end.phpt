--TEST--
Symfony: slock:doctor examines the bundle's back ends, and fails if one doesn't work
--SKIPIF--
<?php
require __DIR__ . '/support.php';
SLock\Testing\skip_unless_console();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

[$table, $folder] = ['shm://' . Scratch::dir() . '/table', Scratch::dir() . '/locks'];
configure_application("slock: { dsn: '{$table}', prefix: '%env(APP_PREFIX)%', locks: { report: 'shm://{$folder}/table' } }");
$doctor = console('slock:doctor');
contains('Taking a lock failed', $doctor->finish());
same(1, $doctor->wait());

mkdir($folder);
$doctor = console('slock:doctor', '--json');
$reports = json_decode($doctor->finish(), true, flags: JSON_THROW_ON_ERROR);
same(0, $doctor->wait());
same([$table => Backend::prefix(), "shm://{$folder}/table" => Backend::prefix()], array_column($reports, 'prefix', 'dsn'));
done();
--EXPECT--
ok
