--TEST--
Under Swoole a wait lets other coroutines run, and ends on time
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessSwoole();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock();
$lock->lock('a');
$watch = new Stopwatch();
$child = new Child(<<<'PHP'
    Swoole\Coroutine::set(['hook_flags' => 0]);
    Swoole\Coroutine\run(function () {
        $ticks = 0;
        $timer = Swoole\Timer::tick(10, function () use (&$ticks) {
            $ticks++;
        });
        $lock = new_lock();
        $start = now();
        try {
            $lock->lock('a', 0.4);
        } catch (SLock\TimeoutException) {
            say(now() - $start);
            say($ticks);
        }
        Swoole\Timer::clear($timer);
        say($lock->lock('a'));
    });
    PHP, ini: ['extension' => env('SWOOLE_SO')]);
[$waited, $ticked] = [(float) $child->read(), 0.01 * (int) $child->read()];
$watch->lasted(0.4, 0.7, $waited);
$watch->lasted(-0.1, $waited - 0.1, $waited - $ticked);
$lock->release('a');
same("a\n", $child->finish());
done();
--EXPECT--
ok
