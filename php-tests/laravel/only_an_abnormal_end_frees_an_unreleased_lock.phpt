--TEST--
Laravel: exit and a fatal error free a lock in use; a return, an exception, the script's end and a child's exit do not
--SKIPIF--
<?php
require __DIR__ . '/support.php';
SLock\Testing\Skip::unlessExtension('pcntl');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

on_back_ends(function () {
    $take = fn(string $name) => "\$lock = laravel()->lock('{$name}', 600); \$lock->get();";
    same('', process("(function () { {$take('exit')} exit; })();")->finish());
    contains('Allowed memory size', process("{$take('fatal')} str_repeat('x', 1 << 30);")->finish());
    freed('exit', 'fatal');

    same('1', process(<<<PHP
        (function () { {$take('return')} })();
        try { (function () { {$take('exception')} throw new Exception(); })(); } catch (Exception) {}
        \$scoped = laravel()->lock('parent', 600, 'owner');
        echo \$scoped->get(function () use (\$scoped) {
            pcntl_fork() === 0 ? exit : pcntl_wait(\$status);

            return \$scoped->isOwnedByCurrentProcess();
        });
        {$take('end')}
        PHP)->finish());
    held('return', 'exception', 'end');
});
done();
--EXPECT--
ok
