--TEST--
A Symfony application: one line moves the default lock, named locks, semaphores and commands
--SKIPIF--
<?php
require __DIR__ . '/support.php';
SLock\Testing\skip_unless_console();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$locks = [
    'default' => ['app:hold', 'default'],
    'invoice' => ['app:hold', 'invoice'],
    'report' => ['app:hold', 'report'],
    'semaphore:export' => ['app:hold', 'semaphore', '3'],
    'app:import' => ['app:import'],
    'app:not-a-service' => ['app:not-a-service'],
];
on_back_ends(static function () use ($locks): void {
    // The debug class loader and container differ from those of production.
    putenv('APP_DEBUG=' . (int) (Backend::name() === 'shm'));
    configure_bundle();
    foreach ($locks as $name => $command) {
        $holder = console(...$command);
        $holder->expect('locked');
        same($holder->pid, new_lock()->inspect($name)['holders'][0]['pid'] ?? null, $name);
        same("busy\n", console(...$command)->finish());
        same('', $holder->finish());
        freed($name);
    }

    $lock = new_lock();
    $lock->lock('app:import');
    same("busy\n", console('app:nightly')->finish(), 'a command that another one runs');

    $heavy = console('app:hold', 'semaphore', '3');
    $heavy->expect('locked');
    same("locked\n", console('app:hold', 'semaphore', '2')->finish());
    $heavy->finish();
});
done();
--EXPECT--
ok
