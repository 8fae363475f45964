--TEST--
A suspended fiber's holds outlast other destructors, unless running code drops the fiber
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$prelude = <<<'PHP'
    class Later { static $kept; function __destruct() { say('destructor'); hear(); } }
    function holder(): Fiber {
        $fiber = new Fiber(function () { $lock = new_lock(); $lock->lock('a'); Fiber::suspend(); });
        $fiber->start();
        return $fiber;
    }
    PHP;
foreach (['', 'exit;', '(new Fiber(fn() => exit()))->start();'] as $ending) {
    $child = new Child($prelude . '$fiber = holder(); Later::$kept = new Later();' . $ending);
    $child->expect('destructor');
    held('a');
    same('', $child->finish());
    freed('a');
}
$child = new Child($prelude . 'register_shutdown_function(function () { holder(); say("dropped"); hear(); });');
$child->expect('dropped');
freed('a');
same('', $child->finish());
done();
--EXPECT--
ok
