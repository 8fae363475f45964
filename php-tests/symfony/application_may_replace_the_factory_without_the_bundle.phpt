--TEST--
A Symfony application: services.yaml alone moves the default lock
--SKIPIF--
<?php
require __DIR__ . '/support.php';
SLock\Testing\skip_unless_console();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

Backend::choose('shm', Backend::start('shm'));
putenv('APP_WITHOUT_BUNDLE=1');
configure_application(<<<'YAML'
    services:
        SLock\Bridge\Symfony\SLockStore:
            arguments: { $dsn: '%env(LOCK_DSN)%', $prefix: 'shop:' }
        lock.factory:
            class: Symfony\Component\Lock\LockFactory
            arguments: ['@SLock\Bridge\Symfony\SLockStore']
        Symfony\Component\Lock\LockFactory: '@lock.factory'
    YAML);
$holder = console('app:hold', 'default');
$holder->expect('locked');
same($holder->pid, new_lock(prefix: 'shop:')->inspect('default')['holders'][0]['pid']);
done();
--EXPECT--
ok
