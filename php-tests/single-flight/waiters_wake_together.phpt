--TEST--
Those who wait in singleFlight() don't wait for each other
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

foreach (['shm', 'redis'] as $backend) {
    Backend::choose($backend, Backend::start($backend));
    [$cache, $waiters] = [Scratch::file('cache'), []];
    $build = function () use ($cache, &$waiters) {
        foreach (range(0, 3) as $index) {
            $waiters[] = new Child('say(new_lock()->singleFlight("a", fn() => file_get_contents($argv[1]) ?: null, fn() => "built", 30));', [$cache], lean: true);
            Backend::awaitWaiter('a', $waiters[$index]->pid);
        }
        $waiters[0]->freeze();

        return file_put_contents($cache, 'found');
    };
    new_lock()->singleFlight('a', fn() => null, $build);
    takes(0, 1, fn() => array_map(fn($waiter) => $waiter->expect('found'), array_slice($waiters, 1)));
    $waiters[0]->thaw();
    $waiters[0]->expect('found');
}
done();
--EXPECT--
ok
