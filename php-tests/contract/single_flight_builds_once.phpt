--TEST--
singleFlight() has one caller build, and another if that one throws or dies
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$cache = Scratch::file('cache');
$caller = fn() => new Child(<<<'PHP'
    $build = function () use ($argv) {
        say('builds');
        hear() === 'throw' && throw new Exception();
        file_put_contents($argv[1], 'value');

        return 'value';
    };
    $lock = new_lock(timeout: 30, ttl: SLock\Testing\LEASE);
    try {
        say($lock->singleFlight('a', fn() => file_get_contents($argv[1]) ?: null, $build));
    } catch (Exception $thrown) {
        say($thrown::class);
    }
    PHP, [$cache], lean: true);
$builder = $caller();
$builder->expect('builds');
$waiters = [$caller(), $caller(), $caller(), $caller()];
array_map(fn($waiter) => Backend::awaitWaiter('a', $waiter->pid), $waiters);
throws(\SLock\TimeoutException::class, fn() => new_lock()->singleFlight('a', fn() => null, fn() => 'second', 0));
same(false, new_lock()->singleFlight('a', fn() => false, fn() => 'second', 0), 'a hit, which takes no lock');

$nextBuilder = function () use (&$waiters) {
    $speaking = fn() => array_filter($waiters, fn($waiter) => $waiter->speaks());
    until('a waiter builds', $speaking);
    $builder = array_splice($waiters, array_key_first($speaking()), 1)[0];
    $builder->expect('builds');

    return $builder;
};
$builder->send('throw');
$builder->expect('Exception');
$nextBuilder()->kill();
$builder = $nextBuilder();
$builder->send();
same(["value\n", "value\n", "value\n"], array_map(fn($caller) => $caller->finish(), [$builder, ...$waiters]));
free('a');
done();
--EXPECT--
ok
