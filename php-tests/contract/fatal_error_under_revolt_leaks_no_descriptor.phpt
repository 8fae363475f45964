--TEST--
Requests that die while a task waits under Revolt leave no descriptor open in their worker
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessFpm();
Skip::unlessRevolt();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock();
$lock->lock('a');
$fpm = new Fpm(1);
$timers = [];
foreach (range(1, 3) as $round) {
    $request = $fpm->run(<<<'PHP'
        require getenv('REVOLT_AUTOLOAD');
        $target = fn($link) => is_link($link) ? readlink($link) : '';
        say(count(preg_grep('/timerfd/', array_map($target, glob('/proc/self/fd/*')))));
        $lock = new_lock();
        Revolt\EventLoop::queue(fn() => $lock->lock('a', INF));
        Revolt\EventLoop::delay(0.05, function () {
            ini_set('memory_limit', '16M');
            str_repeat('x', 32 << 20);
        });
        Revolt\EventLoop::run();
        PHP);
    $timers[] = $request->read();
    contains('Allowed memory size', $request->finish());
}
same($timers[1], $timers[2], 'timers that are open when a request starts');
done();
--EXPECT--
ok
