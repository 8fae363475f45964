--TEST--
Symfony: a stored Key throws in a store with another prefix, DSN or database, for a lock and for a semaphore
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

use SLock\Bridge\Symfony\SLockSemaphoreStore;
use SLock\Bridge\Symfony\SLockStore;
use Symfony\Component\Lock\Exception\LockAcquiringException;
use Symfony\Component\Lock\Exception\LockReleasingException;
use Symfony\Component\Lock\Key;
use Symfony\Component\Lock\Lock;
use Symfony\Component\Lock\Store\CombinedStore;
use Symfony\Component\Lock\Strategy\UnanimousStrategy;
use Symfony\Component\Semaphore;

require __DIR__ . '/support.php';

$redis = new RedisServer();
$kinds = [
    'lock' => [
        static fn() => new Key('job'),
        static fn(Key $key, array $place) => new Lock($key, new SLockStore(...$place), 600, false),
        [LockReleasingException::class, LockAcquiringException::class],
    ],
    'semaphore' => [
        static fn() => new Semaphore\Key('job', 3, 2),
        static fn(Semaphore\Key $key, array $place) => new Semaphore\Semaphore($key, new SLockSemaphoreStore(...$place), 600, false),
        [Semaphore\Exception\RuntimeException::class, Semaphore\Exception\RuntimeException::class],
    ],
];
$table = (string) ini_get('slock.dsn');
// The sender's place, the receiver's, and the settings in which the receiver differs.
$moves = [
    [[$table, 'a:'], [$table, 'b:'], []],
    [[$table, 'a:'], [$redis->dsn(), 'a:'], []],
    [[$redis->dsn('dbindex=1'), 'a:'], [$redis->dsn('dbindex=2'), 'a:'], []],
    [[], [], ['slock.prefix' => 'b:']],
    [[], [], ['slock.dsn' => 'shm://' . Scratch::table()]],
];
foreach ($kinds as $kind => [$newKey, $open, [$releasing, $acquiring]]) {
    foreach ($moves as [$home, $elsewhere, $settings]) {
        same(true, $open($key = $newKey(), $home)->acquire());
        [$stored, $json] = [serialize($key), json_state($key)];
        $before = array_map(ini_set(...), array_keys($settings), $settings);
        foreach ([unserialize($stored), with_json_state($newKey(), $json)] as $copy) {
            $lock = $open($copy, $elsewhere);
            contains('another prefix or DSN', throws($releasing, $lock->release(...))->getPrevious()->getMessage());
            contains('another prefix or DSN', throws($acquiring, $lock->acquire(...))->getPrevious()->getMessage());
            throws(\LogicException::class, $lock->isAcquired(...), 'job"', 'Give both the same');
        }
        array_map(ini_set(...), array_keys($settings), $before);
        $lock = $open(unserialize($stored), $home);
        same([true, null, false], [$lock->isAcquired(), $lock->release(), $lock->isAcquired()], $kind);
    }

    $open($key = $newKey(), [$redis->dsn()])->acquire();
    same(true, $open(unserialize(serialize($key)), [$redis->dsn('timeout=3')])->isAcquired(), 'with other options');
    same(true, $open(unserialize(serialize($newKey())), [$table, 'c:'])->acquire(), 'a Key that held nothing');
}

$both = static fn() => new CombinedStore([new SLockStore($table, 'x:'), new SLockStore($table, 'y:')], new UnanimousStrategy());
same(true, (new Lock($key = new Key('job'), $both(), 600, false))->acquire());
$copy = new Lock(unserialize(serialize($key)), $both(), 600, false);
same([true, null, false], [$copy->isAcquired(), $copy->release(), $copy->isAcquired()], 'in a CombinedStore');
done();
--EXPECT--
ok
