--TEST--
Laravel: a funnel's slot outlasts releaseAfter while it is in use, and is free once its process is killed
--SKIPIF--
<?php
require __DIR__ . '/support.php';
SLock\Testing\Skip::unless(method_exists(Illuminate\Cache\Repository::class, 'funnel'), 'Cache::funnel() came with Laravel 12; set LARAVEL_AUTOLOAD');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

Backend::choose('shm', Backend::start('shm'));
$enter = static fn(string $name): bool => laravel()->funnel($name)->limit(1)->block(0)->then(static fn(): bool => true, static fn(): bool => false);
$hold = static function (string $cache, string $name, int $seconds): Child {
    $holder = process("{$cache}->funnel('{$name}')->limit(1)->releaseAfter({$seconds})->then(function () { say('in'); hear(); });");
    $holder->expect('in');

    return $holder;
};
Backend::prefix();

$slow = $hold('laravel()', 'slow', 1);
$clock = laravel()->lock('clock', 1, 'me');
check($clock->get(), 'a lock of the same length');
foreach (['laravel()', 'laravel()->tags("t")'] as $cache) {
    $killed = $hold($cache, 'killed', 600);
    same(false, $enter('killed'));
    $killed->kill();
    same(true, $enter('killed'));
}
until('the seconds are over', static fn(): bool => !$clock->isLocked());
same(false, $enter('slow'));
$slow->finish();
same(true, $enter('slow'));
done();
--EXPECT--
ok
