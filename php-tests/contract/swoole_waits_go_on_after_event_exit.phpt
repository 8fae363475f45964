--TEST--
A wait in a new loop is resumed after Swoole's Event::exit() ended the last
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
$child = new Child(<<<'PHP'
    Swoole\Coroutine::set(['log_level' => SWOOLE_LOG_ERROR]);
    $wait = function (float $timeout) {
        try {
            new_lock()->synchronized('a', fn() => say('served'), $timeout);
        } catch (SLock\Exception $failure) {
            say($failure::class);
        }
    };
    $first = go($wait, 10);
    Swoole\Timer::after(50, function () use ($first) { Swoole\Coroutine::cancel($first); Swoole\Event::exit(); });
    Swoole\Event::wait();
    go($wait, 0.1);
    Swoole\Event::wait();
    PHP, ini: ['extension' => env('SWOOLE_SO')]);
same("SLock\\Exception\nSLock\\TimeoutException\n", $child->finish());
done();
--EXPECT--
ok
