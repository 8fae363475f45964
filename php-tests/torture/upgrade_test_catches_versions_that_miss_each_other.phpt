--TEST--
The upgrade test passes from this build to itself, and fails if the versions don't see each other's locks
--SKIPIF--
<?php
require __DIR__ . '/../support/autoload.php';
SLock\Testing\Skip::unlessFpm();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$old = Scratch::file('libslock.so', file_get_contents(Php::library()));
$upgrade = [...Php::command(), __DIR__ . '/../../torture/upgrade.php', '--backend=shm', "--rolling={$old}"];
contains('1 of 1 upgrades passed', Process::run($upgrade));

$broken = new Process([...$upgrade, '--broken']);
contains('overlapping holds', $broken->finish());
same(1, $broken->wait());
done();
--EXPECT--
ok
