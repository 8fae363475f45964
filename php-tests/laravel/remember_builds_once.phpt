--TEST--
Laravel: with single_flight, remember() builds once for all who miss, and still builds if the lock can't be had
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

on_back_ends(static function (): void {
    Backend::prefix();
    $options = ['values' => 'file', 'path' => Scratch::dir(), 'single_flight' => true];
    $ask = static fn(string $call): Child => process('say(laravel(' . var_export($options, true) . ")->{$call}, function () { say('builds'); return hear(); }));");

    $builder = $ask("remember('page', 60");
    $builder->expect('builds');
    $waiters = [$ask("remember('page', 60"), $ask("rememberForever('page'")];
    until('both wait', static fn(): bool => waiters() === 2);
    same('other', laravel($options)->remember('other page', 60, static fn(): string => 'other'));
    same('own', laravel(['single_flight' => null, 'path' => Scratch::dir()] + $options)->remember('page', 60, static fn(): string => 'own'), 'by default');
    $builder->send('new');
    same(["new\n", "new\n", "new\n"], array_map(static fn(Child $child): string => $child->finish(), [$builder, ...$waiters]));

    $cache = laravel($options);
    contains('without its lock', error_log_of(static fn() => same(1, $cache->remember('twice', 60, static fn() => $cache->remember('twice', 60, static fn(): int => 1)))));
    $builds = new \ArrayObject();
    throws(\SLock\TimeoutException::class, static fn() => $cache->remember('fails', 60, static fn() => $builds->append(1) ?? throw new \SLock\TimeoutException()));
    same(1, count($builds), "the callback's own exception is not retried");
});

$down = new RedisServer();
$cache = laravel(['dsn' => $down->dsn(), 'single_flight' => true]);
$down->stop();
ini_set('slock.timeout', '0');
contains('without its lock', error_log_of(static fn() => same(1, $cache->remember('page', 60, static fn(): int => 1))));
same('', error_log_of(static fn() => same(1, $cache->remember('page', 60, static fn(): int => 2))), 'a hit takes no lock');
done();
--EXPECT--
ok
