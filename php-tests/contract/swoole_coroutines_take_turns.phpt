--TEST--
Swoole coroutines exclude each other, also on one object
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
    $shared = new_lock(reentrant: true, timeout: 20);
    $inside = $most = $turns = 0;
    $section = function () use (&$inside, &$most, &$turns) {
        $most = max($most, ++$inside);
        Swoole\Coroutine::sleep(0.005);
        $inside--;
        $turns++;
    };
    Swoole\Coroutine::set(['hook_flags' => 0]);
    Swoole\Coroutine\run(function () use ($shared, $section) {
        foreach (range(1, 20) as $index) {
            Swoole\Coroutine::create(fn() => ($index % 4 === 0 ? new_lock(timeout: 20) : $shared)->synchronized('a', $section));
        }
    });
    say("{$turns} turns, {$most} at a time");
    PHP, ini: ['extension' => env('SWOOLE_SO')]);
same("20 turns, 1 at a time\n", $child->finish());
done();
--EXPECT--
ok
