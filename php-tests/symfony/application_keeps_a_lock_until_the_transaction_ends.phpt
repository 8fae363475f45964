--TEST--
A Symfony application: a lock that is released inside a transaction lasts until the outermost one ends
--SKIPIF--
<?php
require __DIR__ . '/support.php';
SLock\Testing\Skip::unlessExtension('pdo_sqlite');
--FILE--
<?php

namespace SLock\Testing;

use Symfony\Component\Lock\Key;

require __DIR__ . '/support.php';

putenv('APP_DATABASE={"driver": "pdo_sqlite", "memory": true}');
configure_bundle();
on_back_ends(
    static function (): void {
        $_ENV['LOCK_DSN'] = Backend::dsn();
        $services = services();
        [$locks, $db] = [$services->get('locks'), $services->get('db')];
        $use = static function (string $acquire = 'acquire') use ($locks): void {
            $lock = $locks->createLock('a');
            check($lock->{$acquire}(), $acquire);
            $lock->release();
            same(false, $lock->isAcquired());
        };
        $readable = static fn(): bool => symfony()->createLock('a')->acquireRead();

        foreach ([$db->commit(...), $db->rollBack(...), $db->close(...)] as $end) {
            $db->beginTransaction();
            $db->transactional(static fn() => $use());
            $use();
            $use('acquireRead');
            same(false, $readable(), 'a write lock is not demoted on ' . Backend::name());
            $end();
            free('a');
        }

        // A read lock is kept too, also if its promotion is refused.
        $db->beginTransaction();
        $use('acquireRead');
        $reader = symfony()->createLock('a');
        check($reader->acquireRead(), 'another reader');
        same(false, $locks->createLock('a')->acquire());
        $reader->release();
        held('a');

        // Taken again, it is an ordinary lock.
        $lock = $locks->createLock('a');
        same([true, false, false], [$lock->acquire(), $locks->createLock('a')->acquire(), $readable()]);
        $db->commit();
        held('a');
        $lock->release();
        free('a');

        // Another fiber may have another connection, so it doesn't get the lock before the commit.
        $seller = new \Fiber(static fn() => $db->transactional(static fn(): array => [$use(), \Fiber::suspend(), $use()]));
        $seller->start();
        (new \Fiber(static fn() => same(false, $locks->createLock('a')->acquire())))->start();
        $seller->resume();
        free('a');

        // A fiber that began no transaction may be working in its caller's.
        $db->transactional(static fn(): array => [(new \Fiber($use))->start(), held('a'), $use()]);
        free('a');

        if (Backend::has('leases')) {
            $key = new Key('a');
            $locks->createLockFromKey($key, autoRelease: false)->acquire();
            $copy = unserialize(serialize($key));
            $db->beginTransaction();
            $locks->createLockFromKey($copy)->release();
            held('a');
            contains('was lost', error_log_of(static fn(): array => [new_lock()->forceRelease('a'), $db->commit()]));
        }

        // Without auto-commit, a transaction is open for ever.
        $services->get('manual')->fetchOne('SELECT 1');
        $use();
        free('a');
    },
    'shm',
    'redis',
    'flock',
);
done();
--EXPECT--
ok
