--TEST--
A coroutine that is cancelled while it waits throws, holds nothing, and stalls nobody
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
$lock->lock('busy');
$child = new Child(<<<'PHP'
    Swoole\Coroutine::set(['hook_flags' => 0]);
    Swoole\Coroutine\run(function () {
        $lock = new_lock(timeout: INF);
        $wait = fn($names) => go(function () use ($lock, $names) {
            try {
                $lock->lockAll($names);
                say('served');
            } catch (SLock\Exception $cancelled) {
                say($cancelled->getMessage());
            }
        });
        Swoole\Coroutine::cancel($wait(['a', 'busy']));
        $waiters = [$wait(['b', 'busy']), $wait(['busy']), $wait(['busy']), $wait(['busy'])];
        Swoole\Coroutine::sleep(0.1);
        array_map(Swoole\Coroutine::cancel(...), [$waiters[2], $waiters[1], $waiters[0]]);
    });
    PHP, ini: ['extension' => env('SWOOLE_SO')]);
for ($cancelled = 0; $cancelled < 4; $cancelled++) {
    contains('cancelled', $child->read());
}
$lock->lockAll(['a', 'b'], 2);
$lock->release('busy');
same("served\n", $child->finish());
done();
--EXPECT--
ok
