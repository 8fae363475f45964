--TEST--
A Symfony application boots without the extension, names it when it first locks, and runs once LOCK_DSN needs none
--SKIPIF--
<?php
require __DIR__ . '/support.php';
SLock\Testing\skip_unless_console();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

Backend::choose('shm', Backend::start('shm'));
configure_bundle();
$php = array_map(
    static fn(string $word): string => str_ends_with($word, '/php.ini') ? Scratch::file('php.ini', preg_replace('/^.*slock\.(so|dsn).*$/m', '', file_get_contents($word))) : $word,
    console_php(),
);
$run = static fn(string ...$command): string => (new Process(['env', 'COLUMNS=300', ...$php, __DIR__ . '/app/console.php', ...$command]))->finish();
contains('app:import', $run('list'));
contains('has not loaded the slock extension', $run('app:import'));
contains('has not loaded the slock extension', $run('app:hold', 'semaphore', '1'));

putenv('LOCK_DSN=memory://');
same("locked\n", $run('app:hold', 'semaphore', '1'));
putenv('LOCK_DSN=flock://' . Scratch::dir());
$holder = console('app:import');
$holder->expect('locked');
same("busy\n", $run('app:import'));
$holder->finish();
same("locked\n", $run('app:import'));
done();
--EXPECT--
ok
