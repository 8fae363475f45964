--TEST--
Laravel: jobs and owners from before a migration end their locks, and so they do after a rollback
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

// One server, so that its grace period is waited out once.
$redis = new RedisServer();
foreach ([\Redis::SERIALIZER_NONE, \Redis::SERIALIZER_PHP] as $serializer) {
    $app = new App($redis, ['cache.default' => 'redis', 'cache.prefix' => "serializer{$serializer}_", 'database.redis.options.serializer' => $serializer]);
    same(true, $app->run('return Cache::lock("owned", 0, "me")->get() && Cache::lock("forced")->get();'));

    $app->configure(['cache.default' => 'slock']);
    $expected = ['busy' => true, 'stranger' => false, 'owned' => true, 'released' => true, 'free' => true, 'forced' => true];
    same($expected, $app->run(<<<'PHP'
        return [
            'busy' => !Cache::lock('owned')->get() && !Cache::lock('forced')->get() && Cache::lock('owned')->isLocked(),
            'stranger' => Cache::restoreLock('owned', 'you')->release() || Cache::lock('owned')->isOwnedBy('you'),
            'owned' => Cache::restoreLock('owned', 'me')->isOwnedByCurrentProcess(),
            'released' => Cache::restoreLock('owned', 'me')->release(),
            'free' => Cache::lock('owned')->get(fn() => true),
            'forced' => [Cache::lock('forced')->forceRelease(), Cache::lock('forced')->get(fn() => true)][1],
        ];
        PHP));
}

$app = new App($redis, ['cache.default' => 'redis']);
same(1, $app->dispatchUnique());
same(1, $app->configure(['cache.default' => 'slock'])->dispatchUnique());
$app->workUnique();
same(1, $app->dispatchUnique());

// The rollback of docs/laravel.md. It leaves alone what Laravel has locked since.
same(1, $app->configure(['cache.default' => 'redis'])->dispatchUnique());
same(true, $app->run('return Cache::lock("since")->get();'));
contains('Released 1.', $app->artisan('slock', '--store=slock', '--', 'release', '--force', '--all'));
$app->workUnique();
same([1, false], [$app->dispatchUnique(), $app->run('return Cache::lock("since")->get();')]);
done();
--EXPECT--
ok
