--TEST--
Each call to a distant Redis lets other tasks run, and 200 tasks share the wait
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$code = <<<'PHP'
    $proxy = new SLock\Testing\Proxy(new SLock\Testing\RedisServer(), delay: 0.03);
    $lock = $tasks->lock(dsn: $proxy->dsn());
    [$ticks, $running] = [0, true];
    $calls = [
        'lock' => fn() => $lock->lock('a'),
        'tryLock' => fn() => $lock->tryLock('b'),
        'lockShared' => fn() => $lock->lockShared('c'),
        'lockAll' => fn() => $lock->lockAll(['d', 'e']),
        'holds' => fn() => $lock->holds('a'),
        'extend' => fn() => $lock->extend('a'),
        'fence' => fn() => $lock->fence('a'),
        'detach, adopt' => fn() => $lock->adopt('a', $lock->detach('a', 5)),
        'inspect' => fn() => $lock->inspect('a'),
        'locks' => $lock->locks(...),
        'forceRelease' => fn() => $lock->forceRelease('free'),
        'release' => fn() => $lock->release('a'),
        'clean' => $lock->clean(...),
    ];
    $tasks->run(
        function () use ($calls, $proxy, &$ticks, &$running) {
            foreach ($calls as $name => $call) {
                // No reply comes until the other task has run.
                $proxy->cut();
                $before = $ticks;
                $call();
                $ticks > $before or say("{$name} blocked");
            }
            $running = false;
        },
        function () use ($tasks, $proxy, &$ticks, &$running) {
            for (; $running; $ticks++) {
                $tasks->sleep(0.002);
                $proxy->mend();
            }
        },
    );
    $watch = new SLock\Testing\Stopwatch();
    $tasks->run(...array_map(fn($name) => fn() => $lock->release($lock->lock($name)), range(1, 200)));
    $watch->lasted(0, 2);
    say('shared');
    PHP;
foreach (Tasks::children($code) as $scheduler => $child) {
    same("shared\n", $child->finish(), $scheduler);
}
done();
--EXPECT--
ok
