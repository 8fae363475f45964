--TEST--
A running coroutine's holds are its own, and a finished one's can be released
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
    Swoole\Coroutine\run(function () {
        $lock = new_lock();
        $holding = new Swoole\Coroutine\Channel(1);
        $holder = Swoole\Coroutine::create(function () use ($lock, $holding) {
            $lock->lockAll(['a', 'b']);
            Swoole\Event::defer(fn() => go(fn() => $holding->push(true)));
            Swoole\Coroutine::yield();
            say(json_encode($lock->holds('a')));
            try {
                briefly(new_lock())->lock('a');
            } catch (SLock\DeadlockException $deadlock) {
                say($deadlock->getMessage());
            }
        });
        $holding->pop();
        say(json_encode([$lock->release('a'), $lock->tryLock('a')]));
        $lock->clean();
        SLock::releaseAll();
        Swoole\Coroutine::resume($holder);
        while (Swoole\Coroutine::exists($holder)) {
            Swoole\Coroutine::sleep(0.001);
        }
        say(json_encode($lock->release('a')));
        $lock->clean();
        say(json_encode(briefly(new_lock())->tryLock('b')));
    });
    PHP, ini: ['extension' => env('SWOOLE_SO')]);
same("[false,false]\ntrue\nDetected deadlock.\ntrue\ntrue\n", $child->finish());
done();
--EXPECT--
ok
