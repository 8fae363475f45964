--TEST--
Laravel: owners that the bridge of 0.1.0 stored are asked about, refreshed and released, and no receipt is written
--SKIPIF--
<?php
require __DIR__ . '/support.php';
SLock\Testing\Skip::unlessBridgeOf('0.1.0');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$bridge = bridge_of('0.1.0');
foreach (['no DSN', 'Redis'] as $place) {
    $redis = new RedisServer();
    // The extension of 0.1.0 has no option `grace`.
    $dsn = $redis->dsn(grace: env('SLOCK_FIRST_SO') === null ? 0.0 : null);
    $app = new App($redis, ['cache.stores.slock.dsn' => $place === 'Redis' ? $dsn : null]);
    $receipts = function () use ($redis) {
        $client = new RedisClient($redis->port);
        $client->command('SELECT', 1);

        return count($client->command('KEYS', '*'));
    };

    $app->env = ['SLOCK_TEST_BRIDGE' => $bridge];
    $app->useLibrary(env('SLOCK_FIRST_SO') ?? Php::library());
    $owner = $app->run(<<<'PHP'
        Cache::lock('refreshed', 600, 'me')->get();
        $lock = Cache::lock('released');
        $lock->get();

        return $lock->owner();
        PHP);
    same([1, 3], [$app->dispatchUnique(), $receipts()]);

    if ($place === 'no DSN') {
        // That bridge locked in the host's table, which the store now has to name.
        $app->configure(['cache.stores.slock.dsn' => $app->table]);
    }
    $app->env = [];
    $app->useLibrary(Php::library());
    same(['busy' => true, 'stranger' => false, 'owned' => true, 'released' => true, 'free' => true, 'refreshed' => true], $app->run(<<<PHP
        return [
            'busy' => !Cache::lock('released')->get() && Cache::lock('released')->isLocked(),
            'stranger' => Cache::restoreLock('released', 'you')->release(),
            'owned' => Cache::restoreLock('released', '{$owner}')->isOwnedByCurrentProcess(),
            'released' => Cache::restoreLock('released', '{$owner}')->release(),
            'free' => Cache::lock('released', 600, 'next')->get() && !Cache::restoreLock('released', '{$owner}')->release(),
            'refreshed' => Cache::restoreLock('refreshed', 'me')->refresh(6000),
        ];
        PHP), $place);
    same(1, $app->dispatchUnique());
    $app->workUnique();
    same([1, 3], [$app->dispatchUnique(), $receipts()]);
    // A refreshed lock needs its receipt no longer.
    same(true, $app->run('Cache::flush(); return Cache::restoreLock("refreshed", "me")->release();'));
}
done();
--EXPECT--
ok
