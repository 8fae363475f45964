--TEST--
Fibers within one coroutine are separate holders, and so are coroutines within one fiber
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessSwoole();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$child = new Child(<<<'PHP'
    Swoole\Coroutine::set(['hook_flags' => 0]);
    $lock = new_lock(reentrant: true);
    $try = fn() => say(json_encode($lock->tryLock('a')));
    Swoole\Coroutine\run(function () use ($lock, $try) {
        $holder = new Fiber(fn() => $lock->synchronized('a', fn() => Fiber::suspend()));
        $holder->start();
        (new Fiber($try))->start();
        $try();
        $holder->resume();
    });
    (new Fiber(fn() => Swoole\Coroutine\run(function () use ($lock, $try) {
        $lock->lock('a');
        go($try);
    })))->start();
    PHP, ini: ['extension' => env('SWOOLE_SO')]);
same("false\nfalse\nfalse\n", $child->finish());
done();
--EXPECT--
ok
