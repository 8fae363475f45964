--TEST--
When the wrapped handler throws, it is closed and the lock is free while the script goes on
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$closers = ['validateId' => '', 'read' => '', 'write' => '$_SESSION["n"]++; session_write_close();', 'updateTimestamp' => 'session_write_close();'];
$closers += ['destroy' => 'session_destroy();', 'close' => 'session_abort();'];
$handler = 'new SLock\Testing\StrictHandler(function ($method) use ($argv) {
    $GLOBALS["closed"] += (int) ($method === "close");
    $method === $argv[1] && throw new DomainException($method);
})';
on_back_ends(function () use ($closers, $handler): void {
    foreach ($closers as $method => $closer) {
        store($ini = session_ini(['session.use_strict_mode' => 1]), 'n|i:1;');
        $code = "\$closed = 0; try { session_start(); {$closer} } catch (DomainException \$thrown) { say(\"{\$thrown->getMessage()} {\$closed}\"); } hear();";
        $child = new Child(wrap($handler) . $code, [$method], $ini);
        $child->expect("{$method} 1");
        free(lock_of());
        same('', $child->finish());
    }
});
done();
--EXPECT--
ok
